/** Which cases Try takes, and starting it. */

import { type Signal, signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { useBackend } from "../kernel/backend";
import { type Navigation, useNavigation } from "../shell/navigation";

export type Scope = "failing" | "open" | "filtered" | "all";

export interface Trying {
  name: string;
  scope: Scope;
  /** As the kernel takes them. */
  cases: "failing" | "all" | string[];
  choose(scope: Scope): void;
  start(): Promise<void>;
}

const scopes = new WeakMap<Navigation, Signal<Scope>>(); // which outlast a visit to another place

export function useTrial(name: string): Trying {
  const backend = useBackend();
  const navigation = useNavigation();
  const isStarting = useRef(false);
  const chosen = scopes.get(navigation) ?? signal<Scope>("failing");
  scopes.set(navigation, chosen);

  const caseId = navigation.cursor.value?.caseId;
  const available = {
    failing: "failing",
    open: caseId === undefined ? null : [caseId],
    filtered: navigation.filteredIds.value,
    all: "all",
  } satisfies Record<Scope, Trying["cases"] | null>;
  const scope = available[chosen.value] ? chosen.value : "failing";
  const cases = available[scope] ?? "failing";

  const choose = (next: Scope) => {
    chosen.value = next;
  };
  const start = async () => {
    if (isStarting.current) return;
    isStarting.current = true;
    await backend.act("prompt.try", { name, cases });
    isStarting.current = false;
  };
  return { name, scope, cases, choose, start };
}
