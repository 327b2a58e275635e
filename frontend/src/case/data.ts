/** The view `case`, from `workbench/results/views/case_view.py`. A blank value is left out. */

import type { Change, Status } from "../kit/status";

export interface GraderResult {
  grader: string;
  status: Status;
  score?: string;
  reason?: string;
  more?: string;
  /** Each is a field's path, its status, what was expected and what came. */
  fields?: string[][];
}

/** A row of a trace. */
export interface Step {
  kind: "system" | "user" | "assistant" | "model" | "tool" | "step" | "app";
  title: string;
  /** What it is compared by with another variant's. A step between an app and its model has none. */
  key?: string;
  depth?: number;
  time?: string;
  failed?: boolean;
  /** Each is a heading and its text. */
  details?: [string, string][];
}

export interface Answer {
  variant: string;
  status: Status;
  baseline?: boolean;
  /** The variant that it is compared with. */
  against?: string;
  change?: Change;
  unanswered?: boolean;
  output?: string;
  /** What the graders took for the answer, where that is not the whole output. */
  meant?: string;
  cut?: string;
  reason?: string;
  thinking?: string;
  printed?: string;
  took?: string;
  facts?: string;
  reused?: string;
  graders?: GraderResult[];
  tally?: string;
  repeats?: [Status, string][];
  steps?: Step[];
  data?: [string, string][];
  prompt?: [string, string][];
  note?: string;
  label?: string;
  /** What other people have noted on it. Only the live workbench has this. */
  others_notes?: string;
}

export interface Case {
  id: string;
  title?: string;
  badges?: string[];
  /** Each is a field's name and its text. */
  inputs?: [string, string][];
  expected?: string;
  answers: Answer[];
  has_files?: boolean;
  /** What only the live workbench has. */
  editing?: { expected: string; is_used: boolean; problem: string; labels: string[] };
}
