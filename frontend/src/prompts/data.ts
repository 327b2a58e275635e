/** The views of `workbench/ui/prompts.py`. A form that is null cannot be read from its text. */

import type { Change, Status } from "../kit/status";

export type Kind = "saved" | "edited" | "new" | "recorded";
export type TextKey = "system" | "user" | "extract" | "model" | "params" | "tools" | "config";
type Fields = Partial<Record<TextKey, string>> & { messages?: [role: string, text: string][] };

interface Named {
  name: string;
  /** Its name without the settings that a sweep adds, which are in `axes`. */
  title: string;
  axes: string;
  kind: Kind;
}

export interface Listing {
  items: (Named & { has_problem: boolean; rate: string })[];
  free_name: string;
}

export interface Pair {
  key: string;
  text: string;
}

export interface Params {
  temperature: Pair;
  hottest: number;
  limit: Pair;
  usual: (Pair & { label: string; help: string })[];
  further: Pair[];
  /** The key that the params' problem is about, if it is about one. */
  at_fault: string;
}

/** A property of a schema. A type or choices that the table cannot hold are null. */
export interface Row {
  name: string;
  type: string | null;
  required: boolean;
  choices: string | null;
  description: string;
  /** Its keys that the table does not show. */
  others: string[];
}

export interface Tool {
  name: string;
  is_built_in: boolean;
  description: string;
  rows: Row[] | null;
  handler: "" | "returns" | "run";
  result: string | null;
}

/** A field of the cases, and an example of its value. */
export type Variable = [name: string, example: string];

export interface Prompt extends Named {
  /** The name that the view was asked for, which may be no variant's. */
  asked: string;
  is_app: boolean;
  source: string;
  file: string;
  unsaved_lines: number;
  is_baseline: boolean;
  can_compare: boolean;
  is_valid: boolean;
  fields: Fields;
  started_from: Fields;
  problems: Partial<Record<TextKey | "messages" | "name", string>>;
  variables: Variable[];
  config?: Pair[] | null;
  model?: { id: string; base_url: string; api_key_env: string } | null;
  params?: Params | null;
  tools?: Tool[] | null;
  schema?: { rows: Row[] | null; text: string } | null;
}

export interface Result {
  status: Status;
  answer: string;
}

export interface TrialRow {
  id: string;
  label: string;
  saved: Result;
  edit: Result;
  change: Change | null;
}

export interface Trial {
  name: string;
  /** The columns of the matrix that hold the results, where those are of the latest text. */
  saved: string | null;
  edit: string | null;
  saved_title: string;
  /** It is empty while there is no edit. */
  edit_title: string;
  obstacle: string;
  is_hidden: boolean;
  price: string;
  /** Such as "5 calls". It is empty if Try would make none. */
  calls: string;
  headline: string;
  advice: string;
  error: string;
  failing: number;
  /** Whether a few cases stand in for the failing ones. */
  is_few: boolean;
  all: number;
  count: number;
  rows: TrialRow[];
}
