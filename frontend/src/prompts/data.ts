/** The views of `workbench/ui/prompts.py`. A form that is null cannot be read from its text. */

import type { Change, Status } from "../kit/status";

export type Kind = "saved" | "edited" | "new" | "recorded";
export type TextKey =
  "system" | "user" | "extract" | "model" | "params" | "tools" | "config" | "override";
export type Replacing = "replace" | "replace_in_user";
type Fields = Partial<Record<TextKey, string>> & {
  messages?: [role: string, text: string][];
} & Partial<Record<Replacing, [old: string, next: string][]>>;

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
  /** Whether its own System and User matter, as they seldom do for a captured app. */
  takes_prompt: boolean;
  source: string;
  file: string;
  unsaved_lines: number;
  is_baseline: boolean;
  can_compare: boolean;
  is_valid: boolean;
  fields: Fields;
  started_from: Fields;
  problems: Partial<Record<TextKey | Replacing | "messages" | "name", string>>;
  variables: Variable[];
  config?: Pair[] | null;
  model?: { id: string; base_url: string; api_key_env: string } | null;
  params?: Params | null;
  tools?: Tool[] | null;
  /** The commands and addresses of the MCP servers that wait for Connect. */
  unconnected?: string[];
  schema?: { rows: Row[] | null; text: string } | null;
}

/** A text of an app: as its code wrote it, as the saved override sends it, and as it is edited. */
export interface CapturedText {
  label: string;
  field: Replacing;
  written: string;
  saved: string;
  text: string;
  place: string;
}

/** One pair of an override. Its old text is `found` in some of the cases that were `seen`. */
export interface Replacement {
  field: Replacing;
  old: string;
  new: string;
  place: string;
  found: number;
  seen: number;
}

export type SentParam = Pair & { hint: string };

/** The view of `workbench/ui/prompt_captured.py`. */
export interface Sent {
  name: string;
  is_seen: boolean;
  has_run: boolean;
  case_id: string;
  /** The cases to choose from, if the texts differ between them. */
  cases: [id: string, label: string][];
  texts: CapturedText[];
  params: { usual: SentParam[]; further: SentParam[]; overridden: Pair[] } | null;
  changes: Replacement[];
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
