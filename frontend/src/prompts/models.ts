/** Searching models. */

export interface Choice {
  id: string;
  price: string;
  /** The whole model as the suite has it, if it is one of the suite's. */
  text?: string;
  server?: string;
}

/** The suite's models that have all these words, then the listed ones, with the typed id. */
export function choicesFor(
  words: string,
  current: string,
  own: Choice[],
  listed: Choice[],
): Choice[] {
  const typed = words.trim();
  const parts = typed.toLowerCase().split(/\s+/);
  const ownIds = new Set(own.filter(({ server }) => !server).map(({ id }) => id));
  const found = [...own, ...listed.filter(({ id }) => !ownIds.has(id))].filter(({ id }) =>
    parts.every((part) => id.toLowerCase().includes(part)),
  );
  if (!typed || parts.length > 1) return found;
  const provider = current.includes(":") ? current.split(":")[0] : "openai";
  const isWhole = typed.includes(":") || typed === "local";
  const id = isWhole ? typed : `${provider}:${typed}`;
  const exact = found.filter((choice) => choice.id === id);
  const others = found.filter((choice) => choice.id !== id);
  if (exact.length) return [...exact, ...others];
  const asTyped = { id, price: "as typed" };
  return isWhole ? [asTyped, ...others] : [...others, asTyped];
}
