/** A failure mode's judge: its criteria, how it did on people's verdicts, and the next step. */

import { useBackend } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { TextField } from "../../kit/Field";
import { useSession } from "../../shell/session";
import type { Judge } from "./data";

const RATES = ["failures caught", "good answers flagged"];

export function JudgeCard({ name, judge }: { name: string; judge: Judge }) {
  const backend = useBackend();
  const session = useSession();
  const { exists, rates, is_added, is_edited, obstacle } = judge;
  const blocked = session?.blocked || obstacle;
  const next = session?.calls || blocked ? "plain" : "primary";
  const priced = (verb: string, price: string) => (price ? `${verb} · ${price}` : verb);
  const notes = [obstacle, ...judge.notes];
  if (!exists && !obstacle) {
    notes.push(
      `${judge.model} writes criteria from some of your notes. The judge is then tested on the rest.`,
    );
  }
  if (is_added) {
    notes.push(
      session?.unsaved ? "It is among the graders. Save writes it." : "It is among the graders.",
    );
  }
  return (
    <section aria-label="Judge">
      <div class="wb-label">{exists && !is_added ? "Draft judge" : "Judge"}</div>
      <div class="wb-card wb-mode-judge" data-tone="wash">
        {exists && (
          <TextField
            bare
            multiline
            label="Criteria"
            value={judge.criteria}
            to={{ action: "modes.criteria", args: { name } }}
          />
        )}
        <div class="wb-row">
          {rates?.map(({ count, about }, index) => (
            <div key={index} class="wb-mode-rate">
              <b>{count}</b> <span class="wb-soft">{RATES[index]}</span>
              <div class="wb-help">{about}</div>
            </div>
          ))}
          {exists && <span class="wb-grow" />}
          <div class="wb-row">
            {rates ? (
              <Button
                blocked={blocked}
                hint="Have the model rewrite the criteria, using some of the answers that the judge got wrong"
                onClick={() => backend.act("modes.refine", { name })}
              >
                {priced("Refine", judge.refining_price)}
              </Button>
            ) : (
              <Button
                kind={next}
                blocked={blocked}
                onClick={() => backend.act("modes.try", { name })}
              >
                {priced(exists ? "Try the criteria" : "Draft a judge", judge.price)}
              </Button>
            )}
            {exists && !is_added && (
              <Button
                kind={rates ? next : "plain"}
                blocked={is_edited && "Try the edited criteria first."}
                onClick={() => backend.act("modes.add", { name })}
              >
                Add to the graders
              </Button>
            )}
          </div>
        </div>
        <div class="wb-help" role="status">
          {notes.filter(Boolean).join(" ")}
        </div>
      </div>
    </section>
  );
}
