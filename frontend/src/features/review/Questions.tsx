/** The rows that a rater answers with a digit. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../kit/Button";
import type { About, Item, Rating } from "./data";

export interface Question {
  title: string;
  text: string;
  choices: { label: string; isChosen: boolean; change: Partial<Rating> }[];
}

const MET = [
  ["Met", "pass"],
  ["Not met", "fail"],
] as const;

/** The dimensions, and then the criteria. A lone criterion is answered by the verdict. */
export function questionsOf({ dimensions }: About, { criteria, rating }: Item): Question[] {
  const scores = dimensions.map(({ name, question, levels }) => ({
    title: name,
    text: question,
    choices: levels.map((label, index) => ({
      label,
      isChosen: rating.scores[name] === index + 1,
      change: { scores: { [name]: index + 1 } },
    })),
  }));
  const verdicts = criteria.map(({ label: name, question }) => ({
    title: name,
    text: question,
    choices: MET.map(([label, verdict]) => ({
      label,
      isChosen: rating.criteria[name] === verdict,
      change: { criteria: { [name]: verdict } },
    })),
  }));
  return criteria.length > 1 ? [...scores, ...verdicts] : scores;
}

interface QuestionRowProps {
  question: Question;
  isMarked: boolean;
  blocked: string | false;
  onChoose: (choice: number) => void;
}

export function QuestionRow({ question, isMarked, blocked, onChoose }: QuestionRowProps) {
  const row = useRef<HTMLFieldSetElement>(null);
  useLayoutEffect(() => {
    const hasFocus = row.current?.closest(".wb-form")?.contains(document.activeElement);
    if (isMarked && hasFocus) row.current?.scrollIntoView({ block: "nearest" });
  }, [isMarked]);
  return (
    <fieldset ref={row} class="wb-question" aria-label={question.title} aria-current={isMarked}>
      <b>{question.title}</b>
      <div class="wb-text">{question.text}</div>
      <div class="wb-choices" data-many={question.choices.length > 2 || undefined}>
        {question.choices.map(({ label, isChosen }, index) => (
          <Button key={index} pressed={isChosen} blocked={blocked} onClick={() => onChoose(index)}>
            <b>{index + 1}</b> <span>{label}</span>
          </Button>
        ))}
      </div>
    </fieldset>
  );
}
