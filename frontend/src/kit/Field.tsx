/** Labelled controls. A value that is not valid is marked in its field, with the fix. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Target, useTyped } from "../kernel/typed";

let ids = 0;

/** An id that is unique on the page, where several of our bundles may be drawing. */
export function useUniqueId(): string {
  const [id] = useState(() => `wb-${Math.random().toString(36).slice(2)}-${ids++}`);
  return id;
}

interface InputProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
  onBlur?: () => void;
  onEnter?: () => void;
  /** Whether only screen readers get the label. */
  bare?: boolean;
  /** Whether it is a box of several lines, which grows with its text. */
  multiline?: boolean;
  code?: boolean;
  placeholder?: string;
  help?: string;
  problem?: string;
  suggestions?: string[];
}

/** A text box whose text its parent holds. */
export function Input(props: InputProps) {
  const { label, value, bare, multiline, help, problem, suggestions } = props;
  const id = useUniqueId();
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.rows = Math.min(value.split("\n").length, 12);
  }, [value]);
  const shared = {
    id,
    value,
    class: props.code ? "wb-input wb-code" : "wb-input",
    placeholder: props.placeholder,
    "aria-label": bare ? label : undefined,
    "aria-invalid": Boolean(problem),
    "aria-describedby": problem || help ? `${id}-about` : undefined,
    onInput: (event: Event) => props.onInput((event.target as HTMLInputElement).value),
    onBlur: props.onBlur,
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.isComposing) props.onEnter?.();
  };
  return (
    <div class="wb-field">
      {!bare && (
        <label class="wb-label" for={id}>
          {label}
        </label>
      )}
      {multiline ? (
        <textarea {...shared} ref={box} rows={1} />
      ) : (
        <input {...shared} list={suggestions && `${id}-list`} onKeyDown={onKeyDown} />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      )}
      <About id={`${id}-about`} problem={problem} help={help} />
    </div>
  );
}

/** A text box whose text the kernel keeps. Typing sends `to.action` with the text as `value`. */
export function TextField(props: Omit<InputProps, "onInput" | "onBlur"> & { to: Target }) {
  const { refusal, ...typed } = useTyped(props.value, props.to);
  return <Input {...props} {...typed} problem={refusal || props.problem} />;
}

/** The line under a field: its problem or, if it has none, its help. */
export function About({ id, problem, help }: { id?: string; problem?: string; help?: string }) {
  if (!problem && !help) return null;
  return (
    <div id={id} class={problem ? "wb-problem" : "wb-help"} role={problem ? "alert" : undefined}>
      {problem || help}
    </div>
  );
}

interface CheckboxProps {
  children: ComponentChildren;
  checked: boolean;
  /** If it gives a promise, the box shows the user's choice until that has ended. */
  onChange: (checked: boolean) => unknown;
  blocked?: string | false;
}

export function Checkbox({ children, checked, onChange, blocked }: CheckboxProps) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  const change = async (event: Event) => {
    const choice = (event.target as HTMLInputElement).checked;
    setChosen(choice);
    await onChange(choice);
    setChosen(null);
  };
  return (
    <label class="wb-check" title={blocked || undefined}>
      <input type="checkbox" checked={chosen ?? checked} disabled={!!blocked} onChange={change} />
      <span>{children}</span>
    </label>
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Each is a value, or a value and what to call it. */
  options: (string | [string, string])[];
  onChange: (value: string) => unknown;
  bare?: boolean;
  blocked?: string | false;
}

export function Select({ label, value, options, onChange, bare, blocked }: SelectProps) {
  const id = useUniqueId();
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return (
    <div class="wb-field">
      {!bare && (
        <label class="wb-label" for={id}>
          {label}
        </label>
      )}
      <select
        id={id}
        class="wb-input"
        aria-label={bare ? label : undefined}
        value={value}
        disabled={!!blocked}
        title={blocked || undefined}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {pairs.map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onInput: (words: string) => void;
}

export function Search({ label, value, onInput }: SearchProps) {
  return (
    <input
      type="search"
      class="wb-input wb-search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}
