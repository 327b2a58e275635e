/** The number that was typed, or null if the text is none or is outside these limits. */
export function numberIn(text: string, least: number, most: number): number | null {
  if (!/^\d+(\.\d+)?$|^\.\d+$/.test(text.trim())) return null;
  const number = Number(text);
  return least <= number && number <= most ? number : null;
}
