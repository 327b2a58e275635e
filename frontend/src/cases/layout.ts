/** The table's arithmetic: its columns' widths, the rows to fetch, and where a key leads. */

import type { Table } from "./data";

export const ROW_HEIGHT = 32;
const FETCHED = 50; // rows, by which the window moves
const CHARACTER = 7; // pixels

/** The table's CSS columns, between its check boxes and its results, and their least width. */
export function columnWidths(columns: Table["columns"]): { template: string; least: number } {
  const widths = columns.map(({ name, length }) => {
    if (name === "priority") return { least: 80, share: 0 };
    const wanted = Math.max(length, name.length, 10);
    return {
      least: Math.min(20 + wanted * CHARACTER, name === "input" ? 190 : 130),
      share: Math.min(wanted, 70),
    };
  });
  const tracks = widths.map(({ least, share }) => `minmax(${least}px, ${share}fr)`);
  return {
    template: `64px ${tracks.join(" ")} 112px`,
    least: widths.reduce((sum, { least }) => sum + least, 64 + 112),
  };
}

/** The rows to fetch: those in view, and enough around them that scrolling finds them there. */
export function rowsToFetch(top: number, height: number): { start: number; end: number } {
  const start = Math.max(0, Math.floor(top / ROW_HEIGHT / FETCHED) - 1) * FETCHED;
  return { start, end: start + (Math.ceil(height / ROW_HEIGHT / FETCHED) + 3) * FETCHED };
}

/** How many lines and columns a key moves the cursor by, if it moves it. */
export function stepOf(key: string, height: number): [number, number] | undefined {
  const page = Math.max(1, Math.floor(height / ROW_HEIGHT) - 2);
  const steps: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [Number.NEGATIVE_INFINITY, 0],
    End: [Number.POSITIVE_INFINITY, 0],
  };
  return steps[key];
}

export function within(index: number, count: number): number {
  return Math.max(0, Math.min(index, count - 1));
}
