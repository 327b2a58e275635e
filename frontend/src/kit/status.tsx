/** The states of a cell, each with its glyph and its word. */

import type { ComponentChildren } from "preact";

export type Status = "pass" | "fail" | "error" | "ungraded" | "pending";
export type Change = "regressed" | "fixed" | "unstable";

export const GLYPHS: Record<Status | Change, string> = {
  pass: "✓",
  fail: "✗",
  error: "!",
  ungraded: "–",
  pending: "…",
  regressed: "▼",
  fixed: "▲",
  unstable: "≈",
};

export const WORDS: Record<Status | Change, string> = {
  pass: "pass",
  fail: "fail",
  error: "error",
  ungraded: "not graded",
  pending: "not run",
  regressed: "broken",
  fixed: "fixed",
  unstable: "unstable",
};

interface BadgeProps {
  tone?: Status | Change | "best";
  children: ComponentChildren;
}

export function Badge({ tone, children }: BadgeProps) {
  return (
    <span class="wb-badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StatusBadge({ state }: { state: Status | Change }) {
  return <Badge tone={state}>{`${GLYPHS[state]} ${WORDS[state]}`}</Badge>;
}
