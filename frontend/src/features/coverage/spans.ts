/** Finds the measured lines in a text that may have been edited since. */

/** A stretch of a measured text. With no `line`, it was not tested, as `{{ input }}` is not. */
export interface Piece {
  text: string;
  line?: number;
}

/** Where a piece stands now, or else some words that are new. */
export interface Span {
  from: number;
  to: number;
  line?: number;
  isEdited?: boolean;
}

const STARTS = /(?:^|\n|[.!?]["'”’)\]]*\s|[。！？；][”’」』）]*)\s*$/;
const ENDS_LINE = /[^\S\n]*(?:\n|$)/y;
const FULL_STOP = /[.!?]["'”’)\]]*$/;
const WIDE_STOP = /[。！？；][”’」』）]*$/;

/** Split a measured text into the lines that it has, and what stands between them. */
export function piecesOf(text: string, lines: Piece[]): Piece[] {
  return spansIn(text, lines).map(({ from, to, line }) => ({ text: text.slice(from, to), line }));
}

/** A piece counts only as a whole sentence, so that one with a word added is edited. */
export function spansIn(text: string, pieces: Piece[]): Span[] {
  const taken = new Uint8Array(text.length);
  const found: Span[] = [];
  const find = (words: string, start: number) => {
    let at = text.indexOf(words, start);
    while (at >= 0) {
      const isFree = !taken.subarray(at, at + words.length).includes(1);
      if (isFree && isSentence(text, at, words)) break;
      at = text.indexOf(words, at + 1);
    }
    return at;
  };
  for (const piece of pieces) {
    const words = piece.text.trim();
    if (!words) continue;
    let from = find(words, found.at(-1)?.to ?? 0);
    if (from < 0) from = find(words, 0);
    if (from < 0) continue;
    taken.fill(1, from, from + words.length);
    found.push({ from, to: from + words.length, line: piece.line });
  }
  found.sort((one, other) => one.from - other.from);
  const spans = found.flatMap((span, index) => [
    ...edited(text, found[index - 1]?.to ?? 0, span.from),
    span,
  ]);
  return [...spans, ...edited(text, found.at(-1)?.to ?? 0, text.length)];
}

function isSentence(text: string, at: number, words: string): boolean {
  const lineStart = at && text.lastIndexOf("\n", at - 1) + 1;
  if (!STARTS.test(text.slice(Math.max(lineStart, at - 80), at))) return false;
  const end = at + words.length;
  ENDS_LINE.lastIndex = end;
  return (
    ENDS_LINE.test(text) || WIDE_STOP.test(words) || (FULL_STOP.test(words) && /\s/.test(text[end]))
  );
}

function edited(text: string, from: number, to: number): Span[] {
  return [...text.slice(from, to).matchAll(/\S(?:[^\n]*\S)?/g)].map((match) => ({
    from: from + match.index,
    to: from + match.index + match[0].length,
    isEdited: true,
  }));
}

/** Whether a span has its line of the screen to itself. */
export function standsAlone(text: string, spans: Span[], index: number): boolean {
  const isApart = (one?: Span, next?: Span) =>
    !one || !next || text.slice(one.to, next.from).includes("\n");
  return isApart(spans[index - 1], spans[index]) && isApart(spans[index], spans[index + 1]);
}

/** What to call a span: by its line's number, and by its words if it shares that line. */
export function nameOf(text: string, spans: Span[], index: number): string {
  const { from, to } = spans[index];
  const first = text.slice(0, from).split("\n").length;
  const last = text.slice(0, to).split("\n").length;
  if (last > first) return `the passage in lines ${first}–${last}`;
  if (standsAlone(text, spans, index)) return `line ${first}`;
  const words = [...text.slice(from, to)];
  return `“${words.slice(0, 32).join("")}${words.length > 32 ? "…" : ""}” in line ${first}`;
}
