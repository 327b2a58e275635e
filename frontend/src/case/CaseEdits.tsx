/** What only the live workbench does with the open case: notes, and corrections of the case. */

import { useBackend } from "../kernel/backend";
import { Scroll } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { MenuItem } from "../kit/Popover";
import { readable } from "../kit/words";
import type { Answer, Case } from "./data";

export function CaseActions({ data, shown }: { data: Case; shown: Answer[] }) {
  const backend = useBackend();
  const answered = shown.filter(({ unanswered }) => !unanswered);
  return (
    <>
      {answered.map(({ variant }) => (
        <MenuItem
          key={variant}
          onClick={() => backend.act("case.adopt", { case_id: data.id, variant })}
        >
          Use the answer of {readable(variant)} as expected
        </MenuItem>
      ))}
      <MenuItem onClick={() => backend.act("case.remove", { case_id: data.id })}>
        Remove this case
      </MenuItem>
    </>
  );
}

export function Expected({ data }: { data: Case }) {
  if (!data.editing?.is_used && !data.editing?.expected) return null;
  const { expected, problem } = data.editing;
  return (
    <div class="wb-expected">
      <TextField
        label="Expected"
        multiline
        placeholder="None"
        value={expected}
        problem={problem}
        to={{ action: "case.expected", args: { case_id: data.id } }}
      />
    </div>
  );
}

/** The one note box. It is about the answer whose cell is picked. */
export function NoteBox({ data, answer }: { data: Case; answer: Answer }) {
  if (answer.status === "pending") return null;
  const args = { case_id: data.id, variant: answer.variant };
  const isWrong = answer.status === "fail" || answer.status === "error";
  return (
    <div class="wb-note-box">
      {answer.others_notes && (
        <Scroll>
          <div class="wb-text">
            <span class="wb-soft">Others noted: </span>
            {answer.others_notes}
          </div>
        </Scroll>
      )}
      <TextField
        label="Note"
        bare
        multiline
        placeholder={
          isWrong
            ? `What did ${readable(answer.variant)} get wrong? Add a note…`
            : `Add a note on ${readable(answer.variant)}…`
        }
        value={answer.note ?? ""}
        to={{ action: "note.text", args }}
      />
      <TextField
        label="Failure mode"
        bare
        placeholder="Failure mode"
        suggestions={data.editing?.labels}
        value={answer.label ?? ""}
        to={{ action: "note.label", args }}
      />
    </div>
  );
}
