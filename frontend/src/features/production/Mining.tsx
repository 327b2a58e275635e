/** The form in which mined or drafted cases are confirmed, one at a time. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Notice } from "../../kit/Notice";
import { counted } from "../../kit/words";
import { Frame } from "../review/Frame";
import { CandidatePane } from "./CandidatePane";
import type { Form } from "./data";

const TITLE = "New cases";

export function Mining() {
  const backend = useBackend();
  const form = useView<Form>("form");
  const [isRaw, setRaw] = useState(false);
  if (!form) return <Frame title={TITLE} />;
  const { added, skipped, waiting, candidate } = form;
  const done = added + skipped;
  const total = done + waiting;
  const origin = form.is_drafted ? "drafted by a model" : `from ${form.source}`;
  const head = (
    <>
      <span>{`${candidate ? `${done + 1} of ${total}` : total} ${origin} · ${added} added`}</span>
      <span class="wb-grow wb-soft wb-clip" role="status">
        {form.last}
      </span>
      <div class="wb-row">
        <Button
          repeats
          blocked={!done && "There is nothing to undo."}
          onClick={() => backend.act("undo")}
        >
          Undo
        </Button>
        {candidate?.output && (
          <Button pressed={isRaw} hint="Show the answer unformatted" onClick={() => setRaw(!isRaw)}>
            Raw
          </Button>
        )}
      </div>
    </>
  );
  return (
    <Frame title={TITLE} head={head} done={done} total={total}>
      {form.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {candidate ? (
        <CandidatePane form={form} candidate={candidate} isRaw={isRaw} />
      ) : (
        <div class="wb-empty">
          {total
            ? `That was the last one. You added ${counted(added, "case")} and skipped ${skipped}.`
            : "There are no new cases to confirm."}
        </div>
      )}
    </Frame>
  );
}
