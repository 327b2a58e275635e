import "./frame.css";
import type { ComponentChildren } from "preact";
import { ConnectionNotices } from "../../kernel/mount";

interface FrameProps {
  title: string;
  /** What stands beside the title. */
  head?: ComponentChildren;
  done?: number;
  total?: number;
  children?: ComponentChildren;
  onKeyDown?: (event: KeyboardEvent) => void;
}

/** The box around a form that takes one item at a time, with a bar for its progress. */
export function Frame({ title, head, done = 0, total, children, onKeyDown }: FrameProps) {
  return (
    <section class="wb-form" aria-label={title} tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="wb-bar">
        <h2 class="wb-title">{title}</h2>
        {head}
      </div>
      <progress aria-label="Progress" value={done} max={total || 1} />
      <ConnectionNotices />
      {children}
    </section>
  );
}
