/** The reader's place and what they have said. The browser holds both, so no key waits. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { type Outcome, useBackend, useView } from "../../kernel/backend";
import type { Queue, QueuedOutput, Said, Verdict } from "./data";

export interface Reader {
  queue?: Queue;
  /** The output that keys apply to, with what has been said of it. At the end there is none. */
  current(): QueuedOutput | undefined;
  /** Why something that was said has not been kept. */
  problem: string;
  isSaving: boolean;
  step(by: number): void;
  goTo(id: string): void;
  rate(verdict: Verdict): void;
  note(text: string): void;
}

export function useReader(): Reader {
  const backend = useBackend();
  const at = useSignal<string | null>(null);
  const said = useSignal<Record<string, Partial<Said>>>({});
  const problems = useSignal<Record<string, string>>({});
  const unanswered = useSignal(0);
  const queue = useView<Queue>("reading", { at: at.value });
  const outputs = queue?.outputs ?? [];

  const position = () => {
    const id = at.value ?? queue?.at;
    return id ? outputs.findIndex((output) => output.id === id) : outputs.length;
  };
  useLayoutEffect(() => {
    if (!queue) return;
    if (!outputs.length) at.value = null;
    else if (at.value === null || position() < 0) at.value = queue.at;
  }, [queue]);

  const current = () => {
    const output = outputs[position()];
    return output && { ...output, ...said.value[output.id] };
  };
  const say = async (change: Partial<Said>, send: (item: string) => Promise<Outcome<unknown>>) => {
    const item = current()?.id;
    if (!item) return;
    said.value = { ...said.value, [item]: { ...said.value[item], ...change } };
    unanswered.value += 1;
    const outcome = await send(item);
    unanswered.value -= 1;
    const part = `${item} ${Object.keys(change)}`;
    problems.value = { ...problems.value, [part]: outcome.ok ? "" : outcome.problem };
    if (outcome.ok || !change.verdict) return;
    const { verdict: _, ...rest } = said.value[item];
    said.value = { ...said.value, [item]: rest };
  };
  return {
    queue,
    current,
    problem: Object.values(problems.value).find(Boolean) ?? "",
    isSaving: unanswered.value > 0,
    step(by) {
      if (outputs.length) at.value = outputs[Math.max(position() + by, 0)]?.id ?? "";
    },
    goTo(id) {
      at.value = id;
    },
    rate: (verdict) =>
      say({ verdict }, (item) => backend.attempt("reading.verdict", { item, verdict })),
    note: (value) =>
      say({ note: value }, (item) => backend.type(`note ${item}`, "reading.note", { item, value })),
  };
}
