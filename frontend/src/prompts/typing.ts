import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { type Backend, useBackend } from "../kernel/backend";

/** A backend that notes whether anything typed through it has yet to reach the kernel. */
export function useTyping(): { backend: Backend; isTyping: ReadonlySignal<boolean> } {
  const outer = useBackend();
  return useMemo(() => {
    const unsent = signal(0);
    const backend: Backend = {
      watch: (view, args) => outer.watch(view, args),
      act: (action, args) => outer.act(action, args),
      attempt: (action, args) => outer.attempt(action, args),
      type: async (field, action, args) => {
        unsent.value += 1;
        const outcome = await outer.type(field, action, args);
        unsent.value -= 1;
        return outcome;
      },
    };
    return { backend, isTyping: computed(() => unsent.value > 0) };
  }, [outer]);
}
