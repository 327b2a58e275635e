import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

export interface ButtonProps {
  children: ComponentChildren;
  /** If it gives a promise, the button takes no click until that has ended. */
  onClick?: () => unknown;
  kind?: "plain" | "primary" | "link" | "icon";
  /** Why it cannot be pressed. With none, it can. */
  blocked?: string | false;
  /** Its name, where it shows only a glyph. */
  label?: string;
  hint?: string;
  /** Whether clicks in quick succession each count, as for Undo. */
  repeats?: boolean;
  pressed?: boolean;
}

export function Button(props: ButtonProps) {
  const { children, onClick, kind = "plain", blocked, label, hint, repeats, pressed } = props;
  const [isWorking, setWorking] = useState(false);
  const press = async () => {
    if (blocked || isWorking) return;
    const work = onClick?.();
    if (repeats || !(work instanceof Promise)) return;
    setWorking(true);
    await work;
    setWorking(false);
  };
  // It is not `disabled`, so that a keyboard can reach it and hear why it is blocked.
  return (
    <button
      type="button"
      class="wb-button"
      data-kind={kind}
      data-repeats={repeats || undefined}
      aria-disabled={Boolean(blocked)}
      aria-busy={isWorking}
      aria-label={label}
      aria-pressed={pressed}
      title={blocked || hint || label}
      onClick={press}
    >
      {children}
    </button>
  );
}
