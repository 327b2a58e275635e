/** What components know of Python: views that they read, and actions that they send. */

import type { ReadonlySignal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";

export type Args = Record<string, unknown>;

/** A view's latest data, which is undefined until it first arrives. */
export interface Watched {
  data: ReadonlySignal<unknown>;
  /** Keep it up to date until the returned function is called. */
  subscribe(): () => void;
}

/** How an action ended. */
export type Outcome<T> = { ok: true; value: T } | { ok: false; problem: string };

/** The kernel or, in a report, the data that the page holds. */
export interface Backend {
  watch(view: string, args: Args): Watched;
  /** Do an action. If it fails, the screen's notice says why. Views are fresh once it ends. */
  act<T = null>(action: string, args?: Args): Promise<Outcome<T>>;
  /** The same, for a caller that shows the problem itself. */
  attempt<T = null>(action: string, args?: Args): Promise<Outcome<T>>;
  /** Send what is typed in a field after a short pause, and before any other action. */
  type(field: string, action: string, args: Args): Promise<Outcome<unknown>>;
}

export const BackendContext = createContext<Backend | null>(null);

export function useBackend(): Backend {
  const backend = useContext(BackendContext);
  if (!backend) throw new Error("There is no backend above this component.");
  return backend;
}

/** A view's data. After `args` change, it is the earlier data until the new has come. */
export function useView<T>(view: string, args: Args = {}): T | undefined {
  const backend = useBackend();
  const argsText = JSON.stringify(args);
  const watched = useMemo(
    () => backend.watch(view, JSON.parse(argsText)),
    [backend, view, argsText],
  );
  useLayoutEffect(() => watched.subscribe(), [watched]);
  const latest = useRef<T | undefined>(undefined);
  if (watched.data.value !== undefined) latest.current = watched.data.value as T;
  return latest.current;
}
