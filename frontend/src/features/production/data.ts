/** The view `form`, from `workbench/features/production/form.py`. */

/** A text that can be retyped: a field of the case, or one turn of a conversation in it. */
export interface Box {
  name: string;
  turn: number | null;
  label: string;
  text: string;
}

export interface Candidate {
  id: string;
  why: string;
  output: string;
  boxes: Box[];
  expected: string;
  /** Why it cannot be confirmed, and the field that is at fault. */
  problem: { name: string; message: string } | null;
  warnings: string[];
}

export interface Form {
  source: string;
  is_drafted: boolean;
  warnings: string[];
  added: number;
  skipped: number;
  waiting: number;
  /** Says what Undo would take back. */
  last: string;
  labels: string[];
  candidate: Candidate | null;
}
