import type { ComponentChildren } from "preact";
import { Button } from "./Button";

interface NoticeProps {
  tone: "problem" | "warning" | "info";
  children: ComponentChildren;
  actions?: ComponentChildren;
  onDismiss?: () => void;
}

const GLYPHS = { problem: "✗", warning: "!", info: "i" };

/** A line across its container, with something that the user should know. */
export function Notice({ tone, children, actions, onDismiss }: NoticeProps) {
  return (
    <div class="wb-notice" data-tone={tone} role={tone === "problem" ? "alert" : "status"}>
      <b aria-hidden="true">{GLYPHS[tone]}</b>
      <span class="wb-grow">{children}</span>
      {actions}
      {onDismiss && (
        <Button kind="link" onClick={onDismiss}>
          Dismiss
        </Button>
      )}
    </div>
  );
}
