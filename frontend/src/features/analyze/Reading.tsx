/** Reading: one output at a time, which gets a verdict and a note by keyboard alone. */

import "./analyze.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { AnswerCard } from "../../case/AnswerCard";
import { CaseFiles } from "../../case/Files";
import { Sections } from "../../case/Trace";
import { useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Scroll } from "../../kit/Dialog";
import { Input } from "../../kit/Field";
import { Notice } from "../../kit/Notice";
import { counted } from "../../kit/words";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";
import type { Progress, QueuedOutput } from "./data";
import { type Reader, useReader } from "./reader";

const TEXT_BOXES = "input, textarea, [contenteditable=true]";

export function Reading() {
  const navigation = useNavigation();
  const reader = useReader();
  const root = useRef<HTMLElement>(null);
  const [isRaw, setRaw] = useState(false);
  const output = reader.current();

  const pane = () => root.current?.querySelector<HTMLElement>(".wb-scroll");
  const focusPane = () => pane()?.focus({ preventScroll: true });
  const focusNote = () => root.current?.querySelector("input")?.focus();
  const go = (step: number) => {
    reader.step(step);
    focusPane();
  };
  const pass = () => {
    reader.rate("pass");
    go(1);
  };
  const fail = () => {
    reader.rate("fail");
    focusNote();
  };
  const endNote = () => (reader.current()?.verdict === "fail" ? go(1) : focusPane());
  const keys = { p: pass, f: fail, n: focusNote, arrowleft: () => go(-1), arrowright: () => go(1) };

  // The keys work wherever the focus is in the app, as it is on Run or Expand after a click.
  useLayoutEffect(() => {
    const app = root.current?.closest<HTMLElement>(".wb-app");
    const listener = (event: KeyboardEvent) => press(event, keys);
    app?.addEventListener("keydown", listener);
    return () => app?.removeEventListener("keydown", listener);
  });
  useLayoutEffect(() => {
    if (!document.activeElement?.closest(`${TEXT_BOXES}, [role=tab]`)) focusPane();
  }, []);
  useLayoutEffect(() => {
    pane()?.scrollTo(0, 0);
  }, [output?.id]);

  return (
    <section ref={root} class="wb-read" aria-label="Reading">
      <div class="wb-bar">
        <ReadCount hasBar />
        <span class="wb-grow wb-soft">{reader.isSaving && "Saving…"}</span>
        <Button pressed={isRaw} hint="Show the texts unformatted" onClick={() => setRaw(!isRaw)}>
          Raw
        </Button>
        <Button onClick={() => navigation.showModes()}>Failure modes</Button>
        <Button onClick={() => navigation.showMatrix()}>Show the matrix</Button>
      </div>
      {reader.problem && <Notice tone="problem">Not saved. {reader.problem}</Notice>}
      <Scroll>
        {output ? (
          <Output key={output.id} output={output} isRaw={isRaw} />
        ) : (
          <End reader={reader} />
        )}
      </Scroll>
      {output && (
        <div class="wb-read-foot">
          <Button kind="icon" label="Previous answer" repeats onClick={() => go(-1)}>
            ←
          </Button>
          <Button kind="icon" label="Next answer" repeats onClick={() => go(1)}>
            →
          </Button>
          <Button pressed={output.verdict === "pass"} onClick={pass}>
            ✓ Pass
          </Button>
          <Button pressed={output.verdict === "fail"} onClick={fail}>
            ✗ Fail
          </Button>
          <Input
            bare
            label="Note"
            placeholder={
              output.verdict === "fail"
                ? "What is wrong? Press Enter for the next answer."
                : "Add a note…"
            }
            value={output.note}
            onInput={reader.note}
            onEnter={endNote}
          />
          <span class="wb-help">P pass · F fail, a note, Enter · N note · ←→ answer</span>
        </div>
      )}
    </section>
  );
}

/** How many answers have been read. */
export function ReadCount({ hasBar }: { hasBar?: boolean }) {
  const progress = useView<Progress>("reading.progress");
  if (!progress?.total) return null;
  const { read, total } = progress;
  return (
    <>
      <span class={hasBar ? "wb-title" : "wb-soft"}>
        {`You have read ${read.toLocaleString("en")} of ${counted(total, "answer")}`}
      </span>
      {hasBar && (
        <span class="wb-share wb-read-share">
          <span style={{ width: `${(100 * read) / total}%` }} />
        </span>
      )}
    </>
  );
}

function Output({ output, isRaw }: { output: QueuedOutput; isRaw: boolean }) {
  const data = output.case;
  if (!data) return <div class="wb-empty">Loading…</div>;
  const texts = data.inputs ?? [];
  return (
    <div class="wb-read-page">
      <div class="wb-stack">
        <h2 class="wb-title">{data.title ?? data.id}</h2>
        <div class="wb-inputs">
          <Sections
            texts={data.expected ? [...texts, ["Expected", data.expected]] : texts}
            raw={isRaw}
          />
        </div>
        {data.has_files && <CaseFiles caseId={data.id} />}
      </div>
      <AnswerCard
        answer={{ ...data.answers[0], status: output.verdict || "ungraded" }}
        isRaw={isRaw}
      />
    </div>
  );
}

function End({ reader }: { reader: Reader }) {
  const navigation = useNavigation();
  const session = useSession();
  const total = useView<Progress>("reading.progress")?.total;
  const { queue, isSaving } = reader;
  if (!queue || isSaving) return null;
  if (!total) {
    return (
      <div class="wb-empty">
        {session?.activity
          ? "The answers show here when the current work has finished."
          : "There are no answers to read yet. Press Run."}
      </div>
    );
  }
  return (
    <div class="wb-empty wb-stack">
      {queue.unread ? "Some answers are still unread." : "Every answer is read."}
      {queue.unread ? (
        <Button onClick={() => reader.goTo(queue.unread)}>Read those</Button>
      ) : (
        <Button kind={session?.calls ? "plain" : "primary"} onClick={() => navigation.showModes()}>
          See the failure modes
        </Button>
      )}
    </div>
  );
}

/** Do what a key stands for, unless it is being typed. Only an arrow counts while held down. */
function press(event: KeyboardEvent, keys: Record<string, () => void>): void {
  const act = keys[event.key.toLowerCase()];
  const isArrow = event.key.startsWith("Arrow");
  const target = event.target as Element;
  const isTaken = target.closest(`${TEXT_BOXES}, dialog`) || (isArrow && target.role === "tab");
  if (!act || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat || isArrow) act();
}
