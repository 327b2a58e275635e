/** Which answers stand side by side, and where their traces part. */

import type { Answer, Step } from "./data";

/**
 * The answers to show: the picked one, after the one that it is compared with.
 * `chosen` has the user's own choice for each position, which holds unless the picked one needs it.
 */
export function sideBySide(answers: Answer[], picked: string, chosen: string[]): Answer[] {
  const named = (name?: string) => answers.find(({ variant }) => variant === name);
  const own = named(picked) ?? answers[answers.length - 1];
  const kept = [...new Set(chosen.map(named))].filter((answer) => answer !== undefined);
  if (kept.length > 1) return kept.includes(own) ? kept : [...kept.slice(0, -1), own];
  const baseline = named(own.against);
  if (baseline) return [baseline, own];
  const rivals = answers.filter((answer) => answer !== own);
  const rival = rivals.findLast((answer) => answer.change) ?? rivals.at(-1);
  return rival ? [own, rival] : [own];
}

/**
 * The step at which a trace leaves another: its first differing tool call or, where the calls are
 * the same, its first differing turn. There is none if it only lacks a step that the other has.
 */
export function partingStep(steps: Step[], others: Step[]): Step | undefined {
  if (!others.length) return undefined;
  for (const isCompared of [isToolCall, hasKey]) {
    const mine = steps.filter(isCompared);
    const theirs = others.filter(isCompared);
    const differing = mine.find((step, index) => step.key !== theirs[index]?.key);
    if (differing || mine.length < theirs.length) return differing;
  }
  return undefined;
}

function isToolCall(step: Step): boolean {
  return step.kind === "tool";
}

function hasKey(step: Step): boolean {
  return step.key !== undefined;
}
