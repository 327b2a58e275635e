/** The view `coverage`, from `workbench/features/coverage/screen.py`. */

import { useView } from "../../kernel/backend";

export interface Line {
  text: string;
  role: string;
  status: "guards" | "hurts" | "untested" | "could not tell";
  badge: string;
}

/** An editor's text as it was measured, and the indexes of the lines in it. */
export interface Measured {
  text: string;
  lines: number[];
  /** Given for a turn of an example, which is one line with all its turns. */
  example?: "start" | "end";
}

export interface Marks {
  /** Whether they are of the prompt as it stands, and not as it was before an edit. */
  is_current: boolean;
  is_captured: boolean;
  lines: Line[];
  /** By editor: `system`, `user`, `turn 0` or `tool NAME`. */
  texts: Record<string, Measured | undefined>;
  /** The gate's view of the prompt without its harmful lines, once that is known. */
  gate: { verdict: string; fixed: number; broken: number } | null;
}

export interface Coverage {
  variant: string;
  message: string;
  is_trouble: boolean;
  can_dismiss: boolean;
  /** Those that a check or a drafting under way has made. */
  calls: number;
  marks: Marks | null;
}

export function useCoverage(variant: string): Coverage | undefined {
  const coverage = useView<Coverage | null>("coverage", { variant });
  return coverage?.variant === variant ? coverage : undefined;
}
