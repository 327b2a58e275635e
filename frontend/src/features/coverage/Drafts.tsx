/** The cases that a model has drafted for untested lines, to confirm or skip one at a time. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { About, Input } from "../../kit/Field";
import { counted } from "../../kit/words";

interface Draft {
  id: string;
  line: string;
  fields: Record<string, string>;
}

/** The view `drafts`, from `workbench/features/coverage/screen_drafts.py`. */
interface Drafted {
  waiting: number;
  added: number;
  notes: string[];
  next: Draft | null;
}

export function Drafts() {
  const backend = useBackend();
  const drafted = useView<Drafted | null>("drafts");
  if (!drafted) return null;
  const { waiting, added, notes, next } = drafted;
  return (
    <section class="wb-card wb-stack" data-tone="wash" aria-label="Drafted cases">
      <div class="wb-row">
        <b class="wb-grow" aria-live="polite">
          {waiting ? `${counted(waiting, "drafted case")} to check.` : "No draft is waiting."}
          {added > 0 && ` You have added ${counted(added, "case")}.`}
        </b>
        <Button kind="link" onClick={() => backend.act("dismiss", { kind: "drafts" })}>
          Dismiss
        </Button>
      </div>
      {next && <DraftForm key={next.id} draft={next} />}
      {notes.length > 0 && <div class="wb-soft">{notes.join(" ")}</div>}
    </section>
  );
}

function DraftForm({ draft }: { draft: Draft }) {
  const backend = useBackend();
  const [fields, setFields] = useState(draft.fields);
  const [warnings, setWarnings] = useState<string[]>([]);
  const [refusal, setRefusal] = useState("");
  const confirm = async () => {
    const args = { draft: draft.id, fields, seen: warnings };
    const outcome = await backend.attempt<string[]>("drafts.confirm", args);
    setWarnings(outcome.ok ? outcome.value : []);
    setRefusal(outcome.ok ? "" : outcome.problem);
  };
  const type = (name: string, text: string) => {
    setFields({ ...fields, [name]: text });
    setWarnings([]);
    setRefusal("");
  };
  return (
    <>
      <div class="wb-soft wb-text">
        A model wrote this case and its expected value, for “{draft.line}” Check both.
      </div>
      {Object.entries(fields).map(([name, text]) => (
        <Input key={name} multiline label={name} value={text} onInput={(now) => type(name, now)} />
      ))}
      <About problem={refusal || warnings.join(" ")} />
      <div class="wb-row">
        <Button onClick={() => backend.act("drafts.skip", { draft: draft.id })}>Skip</Button>
        <Button onClick={confirm}>
          {warnings.length ? "Confirm with a new label" : "Confirm"}
        </Button>
        <span class="wb-soft">Confirm adds it to Cases, and Save writes it.</span>
      </div>
    </>
  );
}
