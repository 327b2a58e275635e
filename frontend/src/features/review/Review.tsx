/** The rating form. It shows as rated only what the kernel has stored. */

import "./review.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useView } from "../../kernel/backend";
import { useTyped } from "../../kernel/typed";
import { Button } from "../../kit/Button";
import { Scroll } from "../../kit/Dialog";
import { Input } from "../../kit/Field";
import { Notice } from "../../kit/Notice";
import type { About, Item } from "./data";
import { Frame } from "./Frame";
import { Head } from "./Head";
import { type Place, usePlace } from "./place";
import { QuestionRow, questionsOf } from "./Questions";
import { Reading } from "./Reading";

const TITLE = "Review";
const NO_RATER = "Enter your name to start.";

export function Review() {
  const about = useView<About>("about");
  return about ? <Queue about={about} /> : <Frame title={TITLE} />;
}

function Queue({ about }: { about: About }) {
  const place = usePlace(about);
  if (place.item) return <Form about={about} place={place} item={place.item} />;
  return (
    <Frame title={TITLE}>
      {!about.total && <div class="wb-empty">There is nothing to rate.</div>}
    </Frame>
  );
}

function Form({ about, place, item }: { about: About; place: Place; item: Item }) {
  const body = useRef<HTMLDivElement>(null);
  const [isRaw, setRaw] = useState(false);
  const [row, setRow] = useState(0);
  const [isFailing, setFailing] = useState(false); // a failure waits for its note
  const { rating, criteria } = item;
  const note = useTyped(rating.note, {
    action: "note",
    args: { rater: item.rater, item: item.id },
  });
  const questions = questionsOf(about, item);
  const blocked = !place.rater && NO_RATER;
  const canRate = !blocked && !place.isLeaving;

  const reading = () => body.current?.querySelector<HTMLElement>(".wb-scroll");
  const focusReading = () => reading()?.focus({ preventScroll: true });
  const focusNote = () => body.current?.querySelector("input")?.focus();
  useLayoutEffect(() => {
    setRow(0);
    setFailing(false);
    for (const pane of body.current?.querySelectorAll(".wb-scroll") ?? []) pane.scrollTo(0, 0);
  }, [item.id, item.rater]);

  const choose = (at: number, choice: number) => {
    const change = questions[at]?.choices[choice]?.change;
    if (!change || !canRate) return;
    place.rate(change);
    setRow(Math.min(at + 1, questions.length - 1));
    focusReading();
  };
  const pass = () => {
    if (!canRate) return;
    place.rate({ verdict: "pass" }, true);
    focusReading();
  };
  const fail = () => {
    if (!canRate) return;
    place.rate({ verdict: "fail" });
    setFailing(true);
    focusNote();
  };
  const endNote = () => {
    focusReading();
    if (isFailing) place.rate({ verdict: "fail", note: note.value }, true);
  };
  const go = (step: number) => {
    place.go(item.index + step);
    focusReading();
  };
  const mark = (step: number) => setRow((row + step + questions.length) % questions.length);
  const keys: Record<string, () => void> = {
    p: pass,
    f: fail,
    n: focusNote,
    arrowup: () => mark(-1),
    arrowdown: () => mark(1),
    arrowleft: () => go(-1),
    arrowright: () => go(1),
  };
  for (const digit of [1, 2, 3, 4, 5]) keys[digit] = () => choose(row, digit - 1);

  const isNoteOnItsWay = note.value !== rating.note && !note.refusal;
  const head = (
    <Head
      item={item}
      total={about.total}
      place={isNoteOnItsWay ? { ...place, saving: "Saving…" } : place}
      isRaw={isRaw}
      onRaw={() => setRaw(!isRaw)}
      onNamed={focusReading}
    />
  );
  return (
    <Frame
      title={TITLE}
      head={head}
      done={item.rated}
      total={about.total}
      onKeyDown={(event) => press(event, keys)}
    >
      {blocked && <Notice tone="info">{blocked}</Notice>}
      {item.rated === about.total && <Notice tone="info">You have rated every answer.</Notice>}
      <div ref={body} class="wb-form-body" aria-busy={place.isLeaving}>
        <Scroll>
          <Reading key={item.id} item={item} isRaw={isRaw} />
        </Scroll>
        <div class="wb-form-side">
          <Scroll>
            {criteria.length === 1 && criteria[0].question && (
              <div>
                <div class="wb-label">Criteria</div>
                <div class="wb-text">{criteria[0].question}</div>
              </div>
            )}
            {questions.map((question, at) => (
              <QuestionRow
                key={at}
                question={question}
                isMarked={at === row}
                blocked={blocked}
                onChoose={(choice) => choose(at, choice)}
              />
            ))}
          </Scroll>
          <div class="wb-form-foot">
            {item.rater && (
              <Input
                {...note}
                bare
                label="Note"
                placeholder={
                  isFailing ? "Why does it fail? Press Enter for the next answer." : "Add a note…"
                }
                problem={note.refusal}
                onEnter={endNote}
              />
            )}
            <div class="wb-row">
              <Button pressed={rating.verdict === "pass"} blocked={blocked} onClick={pass}>
                ✓ Pass
              </Button>
              <Button pressed={rating.verdict === "fail"} blocked={blocked} onClick={fail}>
                ✗ Fail
              </Button>
            </div>
            <div class="wb-help">P pass · F fail · N note · 1–5 choose · ↑↓ row · ←→ answer</div>
          </div>
        </div>
      </div>
    </Frame>
  );
}

/** Do what a key stands for, unless it is being typed. Only an arrow counts while held down. */
function press(event: KeyboardEvent, keys: Record<string, () => void>): void {
  const act = keys[event.key.toLowerCase()];
  const isTyping = (event.target as Element).closest("input, dialog");
  if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat || event.key.startsWith("Arrow")) act();
}
