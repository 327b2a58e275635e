/** The matrix's data, and the rows that the toolbar wants. Python decides every status. */

import type { Change, Status } from "../kit/status";

/** The view `rows`. */
export interface Rows {
  ids: string[];
  labels: string[];
  tags: string[][];
  /** What the digits of a column stand for: the statuses, and then the changes. */
  glyphs: [[Status, string][], [Change, string][]];
}

/** One of the view `columns`. */
export interface Column {
  name: string;
  short: string;
  /** The groups of a sweep that it is in, the widest first. */
  bands: string[];
  model: string;
  winner: boolean;
  /** Why the best is not the one to ship, if it is not. */
  standing: string;
  baseline: boolean;
  /** A percentage or, while many cells have no result, a count. */
  rate: string;
  is_partial: boolean;
  interval: string;
  /** The low end, the pass rate and the high end, each from 0 to 1. */
  range: [number, number, number] | null;
  tally: string;
  gaps: string;
  price: string;
  changed: { fixed: number; regressed: number } | null;
  /** A digit for each row. */
  statuses: string;
  /** A digit or a space for each row. */
  changes: string;
  /** The rows that each further filter keeps. */
  groups: Record<string, number[]>;
  figures: Record<number, string>;
}

/** A line of the matrix: a case or, with `tag`, the head of a group of `rows`. */
export interface Line {
  row: number;
  tag?: string;
  rows?: number[];
}

export const FILTERS = ["All cases", "Failures", "Regressions", "Disagreements", "Errors"];
export const SORTS = ["Suite order", "Regressions first", "Hardest first", "By name"] as const;
export type Sort = (typeof SORTS)[number];

export class Table {
  constructor(
    readonly rows: Rows,
    readonly columns: Column[],
  ) {}

  status(column: Column, row: number): Status {
    return this.rows.glyphs[0][Number(column.statuses[row])]?.[0] ?? "pending";
  }

  change(column: Column, row: number): Change | undefined {
    return this.rows.glyphs[1][Number.parseInt(column.changes[row], 10)]?.[0];
  }

  /** The column that matters most in a row: the last that broke it or fails it, or the last. */
  notable(row: number): Column {
    const { columns } = this;
    return (
      columns.findLast((column) => this.change(column, row) === "regressed") ??
      columns.findLast((column) => this.isFailure(column, row)) ??
      columns[columns.length - 1]
    );
  }

  isFailure(column: Column, row: number): boolean {
    const status = this.status(column, row);
    return status === "fail" || status === "error";
  }

  filters(): string[] {
    const further = new Set(this.columns.flatMap(({ groups }) => Object.keys(groups)));
    return [...FILTERS, ...[...further].sort().reverse()];
  }

  filtered(filter: string): number[] {
    const group = new Set(this.columns.flatMap(({ groups }) => groups[filter] ?? []));
    const tests: Record<string, (row: number) => unknown> = {
      "All cases": () => true,
      Failures: (row) => this.count(row, "fail"),
      Regressions: (row) => this.isRegressed(row),
      Disagreements: (row) => this.count(row, "pass") && this.count(row, "fail"),
      Errors: (row) => this.count(row, "error"),
    };
    return [...this.rows.ids.keys()].filter(tests[filter] ?? ((row) => group.has(row)));
  }

  sorted(rows: number[], sort: Sort): number[] {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    const { ids, labels } = this.rows;
    const heaviestFirst = (weigh: (row: number) => number) => {
      const weights = ids.map((_, row) => weigh(row));
      return rows.toSorted((a, b) => weights[b] - weights[a]);
    };
    switch (sort) {
      case "Suite order":
        return rows;
      case "Regressions first":
        return heaviestFirst((row) => Number(this.isRegressed(row)));
      case "Hardest first":
        return heaviestFirst((row) => this.count(row, "fail"));
      case "By name":
        return rows.toSorted((a, b) => compare(labels[a], labels[b]));
    }
  }

  byTag(rows: number[]): Line[] {
    const groups = new Map<string, number[]>();
    for (const row of rows) {
      const tags = this.rows.tags[row];
      for (const tag of tags.length ? tags : ["untagged"]) {
        if (!groups.has(tag)) groups.set(tag, []);
        groups.get(tag)?.push(row);
      }
    }
    return [...groups]
      .sort(([a], [b]) => a.localeCompare(b))
      .flatMap(([tag, own]) => [{ row: -1, tag, rows: own }, ...own.map((row) => ({ row }))]);
  }

  /** How many of these rows a column passes, of those that it passes or fails. */
  tally(column: Column, rows: number[]): string {
    const statuses = rows.map((row) => this.status(column, row));
    const passed = statuses.filter((status) => status === "pass").length;
    const failed = statuses.filter((status) => status === "fail").length;
    return `${passed} of ${passed + failed}`;
  }

  private count(row: number, status: Status): number {
    return this.columns.filter((column) => this.status(column, row) === status).length;
  }

  private isRegressed(row: number): boolean {
    return this.columns.some((column) => this.change(column, row) === "regressed");
  }
}
