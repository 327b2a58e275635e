/** The cases that are tried, with both answers. A row opens to the whole answers. */

import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { AnswerCard } from "../case/AnswerCard";
import type { Case } from "../case/data";
import { Sections } from "../case/Trace";
import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { type Change, GLYPHS, WORDS } from "../kit/status";
import { useNavigation } from "../shell/navigation";
import type { Result, Trial } from "./data";

export function TrialTable({ trial }: { trial: Trial }) {
  const [openId, setOpenId] = useState<string | null>(null);
  const hasEdit = Boolean(trial.edit_title);
  return (
    <table class="wb-table wb-trial-table" aria-label="Cases tried">
      <thead>
        <tr>
          <th>Case</th>
          <th data-narrow={hasEdit || undefined} title={trial.saved_title}>
            {trial.saved_title || "Before"}
          </th>
          {hasEdit && <th data-edit>{trial.edit_title}</th>}
        </tr>
      </thead>
      <tbody>
        {trial.rows.map(({ id, label, saved, edit, change }) => (
          <Fragment key={id}>
            <tr onClick={() => setOpenId(id === openId ? null : id)}>
              <th scope="row">
                <button type="button" class="wb-clip" title={label} aria-expanded={id === openId}>
                  {label}
                </button>
              </th>
              <ResultCell result={saved} />
              {hasEdit && <ResultCell result={edit} change={change} />}
            </tr>
            {id === openId && (
              <tr data-open>
                <td colSpan={hasEdit ? 3 : 2}>
                  <Answers trial={trial} caseId={id} />
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}

function ResultCell({ result, change }: { result: Result; change?: Change | null }) {
  const { status, answer } = result;
  return (
    <td data-tone={status} data-differs={change ?? undefined} title={answer}>
      <b class="wb-toned" role="img" aria-label={WORDS[change ?? status]}>
        {GLYPHS[status]}
        {change === "regressed" && GLYPHS[change]}
      </b>{" "}
      {answer}
    </td>
  );
}

function Answers({ trial, caseId }: { trial: Trial; caseId: string }) {
  const navigation = useNavigation();
  const shown = useView<Case | null>("case", { case_id: caseId });
  if (!shown) return null;
  // An answer's own change is from the baseline, which is not what this pane compares with.
  const answerOf = (column: string | null) => {
    const answer = shown.answers.find(({ variant }) => variant === column);
    return answer && { ...answer, change: undefined };
  };
  const saved = answerOf(trial.saved);
  const edit = answerOf(trial.edit);
  const open = () => navigation.openCase(caseId, trial.edit ?? trial.saved ?? undefined);
  return (
    <div class="wb-stack">
      <div class="wb-trial-case">
        <b class="wb-grow">{shown.title}</b>
        <Button kind="link" onClick={open}>
          Open in Results
        </Button>
      </div>
      {shown.inputs && <Sections texts={shown.inputs} />}
      {shown.expected && <Sections texts={[["Expected", shown.expected]]} />}
      <div class="wb-trial-answers">
        {edit && <AnswerCard answer={edit} other={saved} heading={<b>{trial.edit_title}</b>} />}
        {saved && <AnswerCard answer={saved} other={edit} heading={<b>{trial.saved_title}</b>} />}
      </div>
    </div>
  );
}
