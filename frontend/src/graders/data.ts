/** The views of `workbench/ui/graders.py` and `workbench/ui/judge.py`. */

export interface GraderList {
  graders: {
    key: string;
    label: string;
    /** What its type is called. */
    title: string;
    rate: string;
    is_edited: boolean;
    has_problem: boolean;
  }[];
  /** How many graders belong to single cases, and to how many cases. */
  own_graders: number;
  cases_with_own: number;
}

export interface Option {
  name: string;
  label: string;
  help: string;
  placeholder: string;
  control: "check" | "choice" | "lines" | "prose" | "code" | "number" | "text";
  value: string | boolean;
  choices?: [string, string][];
  problem: string;
  is_main: boolean;
  is_set: boolean;
}

export interface Grader {
  key: string;
  label: string;
  title: string;
  sentence: string;
  options: Option[];
  /** One that is of no option. */
  problem: string;
  needs_judge: boolean;
  asks_judge: boolean;
  is_new: boolean;
  is_edited: boolean;
  is_off: boolean;
}

export interface Judge {
  name: string;
  texts: Record<string, string>;
  problems: Record<string, string>;
  /** Its settings that have no field. */
  others: string[];
  models: { id: string; server: string }[];
  /** The graders that ask it. */
  asking: string[];
  is_edited: boolean;
}
