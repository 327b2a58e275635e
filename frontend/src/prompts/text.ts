/** What the editor needs to know of a text. */

/** The one replacement that turns a text into another, and leaves their shared ends alone. */
export function changeBetween(old: string, next: string) {
  const shortest = Math.min(old.length, next.length);
  let from = 0;
  while (from < shortest && old[from] === next[from]) from++;
  let end = 0;
  while (from + end < shortest && old.at(-1 - end) === next.at(-1 - end)) end++;
  return { from, to: old.length - end, insert: next.slice(from, next.length - end) };
}

/** The numbers of the lines that `saved` lacks, or has fewer times. The first line is 1. */
export function linesNotIn(saved: string, lines: Iterable<string>): number[] {
  const left = new Map<string, number>();
  for (const line of saved.split("\n")) left.set(line, (left.get(line) ?? 0) + 1);
  return [...lines].flatMap((line, index) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count > 0 ? [] : [index + 1];
  });
}

/** The variable that the cursor is in, with how far it reaches back and ahead, or null. */
export function variableAt(before: string, after: string) {
  const opened = /\{\{ *([^{}\s]*)$/.exec(before);
  if (!opened) return null;
  const closing = /^[^{}\s]* *\}\}/.exec(after);
  return { name: opened[1], back: opened[0].length, ahead: closing?.[0].length ?? 0 };
}
