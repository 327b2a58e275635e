import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./Button";

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
  /** Buttons for its foot. */
  actions?: ComponentChildren;
  size?: "small" | "medium" | "large";
}

/** A modal window, which is open for as long as it is drawn. */
export function Dialog({ title, onClose, children, actions, size = "medium" }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea")?.focus();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  const closeOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    event.preventDefault();
    onClose();
  };
  return (
    <dialog
      ref={dialog}
      class="wb-dialog"
      data-size={size}
      aria-label={title}
      onClose={onClose}
      onKeyDown={closeOnEscape}
    >
      <div class="wb-dialog-head">
        <h2 class="wb-title wb-grow">{title}</h2>
        <Button kind="icon" label="Close" onClick={onClose}>
          ✕
        </Button>
      </div>
      <Scroll>{children}</Scroll>
      {actions && <div class="wb-dialog-foot">{actions}</div>}
    </dialog>
  );
}

/** A padded area that scrolls, by keyboard too. */
export function Scroll({ children }: { children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class="wb-scroll" tabIndex={0}>
      {children}
    </div>
  );
}
