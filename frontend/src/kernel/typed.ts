import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Args, useBackend } from "./backend";

/** Where a field's text goes: an action, and its arguments besides `value`. */
export interface Target {
  action: string;
  args?: Args;
}

export interface Typed<T> {
  value: T;
  /** Why the kernel refused what was typed. */
  refusal: string;
  onInput(value: T): void;
  onBlur(): void;
}

interface Local<T> {
  field: string;
  value: T;
  hasArrived: boolean;
  refusal: string;
}

/**
 * The value of a field that the kernel keeps.
 *
 * What the user types belongs to the browser until the kernel has it too, so no message can
 * overwrite a keystroke. If the kernel tidies the text, that shows once the field is left.
 */
export function useTyped<T>(kept: T, { action, args = {} }: Target): Typed<T> {
  const backend = useBackend();
  const field = JSON.stringify([action, args]);
  const [latest, setLocal] = useState<Local<T> | null>(null);
  const isTyping = useRef(false);
  const local = latest?.field === field ? latest : null;
  const isSettled = Boolean(local?.hasArrived && !local.refusal);
  const isSame = JSON.stringify(local?.value) === JSON.stringify(kept);

  useLayoutEffect(() => {
    if (!isSettled || (isTyping.current && !isSame)) return;
    setLocal((now) => (now === local ? null : now));
  });

  const onInput = async (value: T) => {
    const typed = { field, value, hasArrived: false, refusal: "" };
    isTyping.current = true;
    setLocal(typed);
    const outcome = await backend.type(field, action, { ...args, value });
    const refusal = outcome.ok ? "" : outcome.problem;
    setLocal((now) => (now === typed ? { ...typed, hasArrived: true, refusal } : now));
  };
  const onBlur = () => {
    isTyping.current = false;
    setLocal((now) => (now?.hasArrived && !now.refusal ? null : now));
  };
  return { value: local ? local.value : kept, refusal: local?.refusal ?? "", onInput, onBlur };
}
