/** The views of `workbench/ui/cases.py`. */

export interface Table {
  /** Each field, with the usual length of its texts. */
  columns: { name: string; length: number }[];
  total: number;
  holdout: number;
  retired: number;
  tags: string[];
  /** Why some cases cannot be edited. */
  locks: string[];
  /** What is wrong with the first case that is not valid. */
  problem: string;
}

export interface Row {
  key: string;
  id: string;
  title: string;
  texts: Record<string, string>;
  /** The fields whose text is cut short here. */
  long?: string[];
  is_new: boolean;
  edited: string[];
  /** By field. One that is of the whole case has an empty name. */
  problems: Record<string, string>;
  lock: string;
  categories: string[];
  variants: number;
  passed: number;
  failed: number;
  errors: number;
  pending: number;
}

/** Some of the rows that a query finds. */
export interface RowWindow {
  count: number;
  start: number;
  rows: Row[];
}

export interface Query {
  words: string;
  show: string;
  ids?: string[];
}

export const PRIORITIES = ["high", "medium", "low"];

/** A field's name, as a heading. */
export function headingOf(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export function targetOf(row: Row, field: string) {
  return { action: "cases.type", args: { row: row.key, field } };
}
