/** The view `header`, from `workbench/ui/header.py`: what every place needs to know. */

import { useView } from "../kernel/backend";

/** An edit that cannot be used. */
export interface Problem {
  part: string;
  key: string;
  text: string;
  /** Whether a field of a form is marked with it. */
  has_field: boolean;
  /** Whether it comes from a change on disk, which the edit could overrule. */
  is_conflict: boolean;
  /** That change, as the lines of a diff. */
  on_disk: string[];
}

export interface Session {
  name: string;
  branch: string;
  has_file: boolean;
  features: string[];
  /** The kind of work under way, such as "run" or "gate". It is empty while there is none. */
  activity: string;
  progress: { done: number; total: number; text: string; is_stopping: boolean };
  /** Why no paid work can start, or an empty text if it can. */
  blocked: string;
  /** The calls that Run would make. */
  calls: number;
  /** Such as "115 calls · about $0.24". */
  price: string;
  estimate: string;
  status: string;
  unsaved: string;
  cannot_save: string;
  can_undo: boolean;
  can_redo: boolean;
  problems: Problem[];
  /** Why the last work failed, or why the suite's files cannot be read. */
  trouble: string;
  is_replaced: boolean;
}

export function useSession(): Session | undefined {
  return useView<Session>("header");
}
