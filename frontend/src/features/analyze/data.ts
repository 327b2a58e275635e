/** The views of `workbench/features/analyze/screen.py`. */

import type { Case } from "../../case/data";

export type Verdict = "pass" | "fail" | "";

export interface Said {
  verdict: Verdict;
  note: string;
}

export interface QueuedOutput extends Said {
  id: string;
  /** Only those next to the one on screen have it. */
  case?: Case | null;
}

export interface Queue {
  /** The output that it is centred on, or an empty text for the end. */
  at: string;
  /** The first that is unread, or an empty text if none is. */
  unread: string;
  outputs: QueuedOutput[];
}

export interface Progress {
  read: number;
  total: number;
}

export const NOT_GROUPED = "Not grouped";

export interface Modes {
  headline: string;
  rows: { name: string; count: number; badge?: string; tone?: "pass" | "best" }[];
  advice: string;
  warnings: string[];
  is_grouped: boolean;
  /** These three are about grouping. */
  obstacle: string;
  price: string;
  about: string;
}

export interface Judge {
  criteria: string;
  exists: boolean;
  /** Whether the criteria differ from those that were tried. */
  is_edited: boolean;
  is_added: boolean;
  /** Failures caught, and false alarms. */
  rates: { count: string; about: string }[] | null;
  notes: string[];
  obstacle: string;
  model: string;
  price: string;
  refining_price: string;
}

export interface ModeAnswer {
  item: string;
  case_id: string;
  variant: string;
  title: string;
  output: string;
  note: string;
  graders: string;
  person: Verdict;
  is_failure: boolean;
  judge?: Verdict;
  reason?: string;
  is_seen?: boolean;
}

export interface Mode {
  name: string;
  description: string;
  judge: Judge | null;
  answers: ModeAnswer[];
  total: number;
}
