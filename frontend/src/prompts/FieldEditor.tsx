/** A whole text field of a variant. */

import { CoveredEditor } from "../features/coverage/CoveredEditor";
import { useTyped } from "../kernel/typed";
import type { Prompt, TextKey } from "./data";

/** A field's text. Each keystroke names the saved text behind it, so a change on disk is merged. */
export function useText(prompt: Prompt, field: TextKey) {
  const kept = { text: prompt.fields[field] ?? "", started_from: prompt.started_from[field] ?? "" };
  const typed = useTyped(kept, { action: "prompt.text", args: { name: prompt.name, field } });
  const { text, started_from } = typed.value.text === kept.text ? kept : typed.value;
  return {
    value: text,
    problem: typed.refusal || prompt.problems[field],
    onInput: (next: string) => typed.onInput({ text: next, started_from }),
    onBlur: typed.onBlur,
  };
}

interface FieldEditorProps {
  prompt: Prompt;
  field: TextKey;
  label: string;
  isTemplate?: boolean;
  hint?: string;
}

export function FieldEditor({ prompt, field, label, isTemplate, hint }: FieldEditorProps) {
  return (
    <CoveredEditor
      variant={prompt.name}
      part={field}
      label={label}
      hint={hint}
      saved={prompt.started_from[field]}
      variables={isTemplate ? prompt.variables : undefined}
      {...useText(prompt, field)}
    />
  );
}
