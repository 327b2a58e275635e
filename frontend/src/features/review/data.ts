/** The views of `workbench/features/review/form.py`. */

import type { Step } from "../../case/data";

export type Verdict = "pass" | "fail";

export interface About {
  key: string;
  rater: string;
  total: number;
  dimensions: { name: string; question: string; levels: string[] }[];
}

export interface Rating {
  verdict: Verdict | null;
  note: string;
  scores: Record<string, number>;
  criteria: Record<string, Verdict>;
}

export interface Turn {
  speaker: string;
  text: string;
  calls: Step[];
}

export interface Item {
  id: string;
  index: number;
  rater: string;
  /** How many items of the queue have this rater's verdict. */
  rated: number;
  rating: Rating;
  history: Turn[];
  inputs: [string, string][];
  turns: Turn[];
  expected: string;
  output: string;
  /** `texts` are what that judge sees besides the rest. */
  criteria: { label: string; question: string; texts: [string, string][] }[];
  has_files: boolean;
}
