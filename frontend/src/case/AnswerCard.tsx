/** One variant's answer to the open case, with its trace and what the graders made of it. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { wordDiff } from "../kit/diff";
import { Formatted } from "../kit/Formatted";
import { GLYPHS, StatusBadge } from "../kit/status";
import { readable } from "../kit/words";
import type { Answer, GraderResult } from "./data";
import { Sections, Trace } from "./Trace";

interface AnswerCardProps {
  answer: Answer;
  /** The answer that it is held against. */
  other?: Answer;
  /** Whether to show the text as it came, with the words that `other` lacks. */
  isRaw?: boolean;
  /** Stands for the variant's name. */
  heading?: ComponentChildren;
}

export function AnswerCard({ answer, other, isRaw, heading }: AnswerCardProps) {
  const { variant, status, change, steps, graders, prompt, facts } = answer;
  return (
    <section
      class="wb-card wb-answer"
      aria-label={`Answer of ${variant}`}
      data-broken={change === "regressed" || undefined}
    >
      <div class="wb-answer-head">
        {heading ?? <b>{readable(variant)}</b>}
        <StatusBadge state={change ?? status} />
        <span class="wb-soft wb-took">{answer.took}</span>
      </div>
      {answer.reused && <div class="wb-help">{answer.reused}</div>}
      {steps && <Trace steps={steps} others={other?.steps ?? []} />}
      {answer.unanswered ? (
        <div class="wb-text wb-toned" data-tone={status}>
          {answer.reason ?? "It has not run on this case yet."}
        </div>
      ) : (
        <div>
          <div class="wb-label">Answer</div>
          <Output answer={answer} other={other} isRaw={isRaw} />
          {answer.cut && <div class="wb-help">{answer.cut}</div>}
          {answer.reason && <div class="wb-help">{answer.reason}</div>}
        </div>
      )}
      {graders && (
        <div>
          <div class="wb-label">Graders</div>
          {graders.map((result, index) => (
            <Grade key={index} result={result} />
          ))}
        </div>
      )}
      {answer.data && <Sections texts={answer.data} raw={isRaw} />}
      <div>
        <Folded title={answer.tally ?? ""}>
          {answer.repeats?.map(([state, text], index) => (
            <div key={index} class="wb-text">{`${GLYPHS[state]} ${text}`}</div>
          ))}
        </Folded>
        <Folded title="Thinking, not graded">
          {answer.thinking && <div class="wb-text">{answer.thinking}</div>}
        </Folded>
        <Folded title="Printed by your code">
          {answer.printed && <div class="wb-text wb-code">{answer.printed}</div>}
        </Folded>
        <Folded title={prompt ? "Prompt and usage" : "Usage"}>
          {(prompt || facts) && (
            <>
              <Sections texts={prompt ?? []} raw />
              <div class="wb-help">{facts}</div>
            </>
          )}
        </Folded>
      </div>
    </section>
  );
}

function Output({ answer, other, isRaw }: Omit<AnswerCardProps, "heading">) {
  const { output = "" } = answer;
  const otherOutput = !other || other.unanswered ? output : (other.output ?? "");
  const stretches = useMemo(
    () => (isRaw ? wordDiff(output, otherOutput) : []),
    [isRaw, output, otherOutput],
  );
  if (!output) return <div class="wb-soft">The answer is empty.</div>;
  if (!isRaw) {
    return (
      <>
        <Formatted text={output} />
        {answer.meant && <div class="wb-help">Graded as “{answer.meant}”</div>}
      </>
    );
  }
  return (
    <div class="wb-text wb-code">
      {stretches.map(({ text, differs }, index) =>
        differs ? <mark key={index}>{text}</mark> : text,
      )}
    </div>
  );
}

function Grade({ result }: { result: GraderResult }) {
  const { grader, status, score, reason, more, fields } = result;
  return (
    <div class="wb-grade">
      <span class="wb-toned" data-tone={status === "pass" ? undefined : status}>
        {`${GLYPHS[status]} ${grader}`}
      </span>
      {score && <span class="wb-soft"> {score}</span>}
      {reason && <div class="wb-soft wb-text">{reason}</div>}
      {more && <div class="wb-help">{more}</div>}
      {fields && <Fields rows={fields} />}
    </div>
  );
}

function Fields({ rows }: { rows: string[][] }) {
  return (
    <table class="wb-table">
      <thead>
        <tr>
          <th>Field</th>
          <th>Expected</th>
          <th>Got</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(([path, verdict, expected, got]) => (
          <tr key={path}>
            <th scope="row">{`${verdict === "right" ? GLYPHS.pass : GLYPHS.fail}\u00a0${path}`}</th>
            <td>{expected}</td>
            <td data-tone={verdict === "right" ? undefined : "fail"}>
              {verdict === "missing" ? verdict : got}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A section that opens on a click. With nothing in it, it is not drawn. */
function Folded({ title, children }: { title: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <details class="wb-folded">
      <summary>{title}</summary>
      {children}
    </details>
  );
}
