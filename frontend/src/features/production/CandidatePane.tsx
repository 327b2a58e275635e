import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Sections } from "../../case/Trace";
import { useBackend } from "../../kernel/backend";
import { useTyped } from "../../kernel/typed";
import { Button } from "../../kit/Button";
import { Scroll } from "../../kit/Dialog";
import { Input, TextField } from "../../kit/Field";
import { Badge } from "../../kit/status";
import type { Candidate, Form } from "./data";

const MOST_LABEL_BUTTONS = 12;

interface CandidatePaneProps {
  form: Form;
  candidate: Candidate;
  isRaw: boolean;
}

/** One candidate: its inputs to check, the answer that it got, and what was expected instead. */
export function CandidatePane({ form, candidate, isRaw }: CandidatePaneProps) {
  const backend = useBackend();
  const body = useRef<HTMLDivElement>(null);
  const { id, boxes, problem, warnings } = candidate;
  const target = (name: string, turn: number | null) => ({
    action: "type",
    args: { candidate: id, name, turn },
  });
  const expected = useTyped(candidate.expected, target("expected", null));
  const [refusal, setRefusal] = useState("");
  useLayoutEffect(() => {
    setRefusal("");
    for (const pane of body.current?.querySelectorAll(".wb-scroll") ?? []) pane.scrollTo(0, 0);
  }, [id]);

  const confirm = async () => {
    const outcome = await backend.attempt("confirm", { candidate: id, seen: warnings });
    setRefusal(outcome.ok ? "" : outcome.problem);
  };
  useLayoutEffect(() => {
    if (!problem) setRefusal("");
  }, [problem]);
  // An expected value that nobody has typed yet is no fault until Confirm is pressed.
  const isExpectedFaulty = problem?.name === "expected" && (candidate.expected || refusal);
  const faulty = boxes.findLast(({ name }) => name === problem?.name);
  const { labels } = form;
  return (
    <div ref={body} class="wb-form-body" onKeyDownCapture={ignoreHeldEnter}>
      <Scroll>
        <div class="wb-help">
          {form.is_drafted
            ? `A model wrote this case and its expected value, ${candidate.why}. Check both.`
            : "Check it for names, addresses and other personal details. It is saved exactly as it stands here."}
        </div>
        {boxes.map((box, index) => (
          <TextField
            key={index}
            multiline
            label={box.label}
            value={box.text}
            to={target(box.name, box.turn)}
            problem={box === faulty ? problem?.message : undefined}
          />
        ))}
        {!form.is_drafted && (
          <section class="wb-card wb-answer" aria-label="The answer that it got" data-broken>
            <div class="wb-answer-head">
              <Badge tone="fail">{`✗ ${candidate.why}`}</Badge>
            </div>
            <Sections texts={[["The answer that it got", candidate.output]]} raw={isRaw} />
            {!candidate.output && <div class="wb-soft">No answer was logged.</div>}
          </section>
        )}
      </Scroll>
      <div class="wb-form-side">
        <Scroll>
          <Input
            {...expected}
            label="Expected"
            multiline={!labels.length}
            suggestions={labels.length > MOST_LABEL_BUTTONS ? labels : undefined}
            placeholder={labels.length ? "The right label" : "What a good answer says"}
            problem={expected.refusal || (isExpectedFaulty ? problem?.message : warnings.join(" "))}
            onEnter={() => !warnings.length && confirm()}
          />
          {labels.length <= MOST_LABEL_BUTTONS && (
            <div class="wb-row">
              {labels.map((label) => (
                <Button
                  key={label}
                  pressed={label === expected.value}
                  onClick={() => void expected.onInput(label)}
                >
                  {label}
                </Button>
              ))}
            </div>
          )}
        </Scroll>
        <div class="wb-form-foot">
          {refusal && !problem && (
            <div class="wb-problem" role="alert">
              {refusal}
            </div>
          )}
          <div class="wb-row">
            <Button onClick={() => backend.act("skip", { candidate: id })}>Skip</Button>
            <Button kind="primary" blocked={faulty && problem?.message} onClick={confirm}>
              {warnings.length ? "Confirm with a new label" : "Confirm"}
            </Button>
          </div>
          <div class="wb-help">Confirm adds it to the suite's files.</div>
        </div>
      </div>
    </div>
  );
}

/** Enter, held down, would confirm or skip candidates that nobody has seen. */
function ignoreHeldEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !event.repeat || event.target instanceof HTMLTextAreaElement) return;
  event.preventDefault();
  event.stopPropagation();
}
