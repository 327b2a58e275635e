/** Try, and how the edit compares with what is saved on the cases that it is tried on. */

import type { ReadonlySignal } from "@preact/signals";
import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Menu, MenuItem } from "../kit/Popover";
import { counted } from "../kit/words";
import { useNavigation } from "../shell/navigation";
import { useSession } from "../shell/session";
import type { Trial } from "./data";
import { TrialTable } from "./TrialTable";
import type { Scope, Trying } from "./trial";

const PAGE = 50; // rows
const KEYS = /Mac|iP/.test(navigator.platform) ? "⌘ ↵" : "Ctrl ↵";

interface TrialPaneProps {
  trying: Trying;
  isTyping: ReadonlySignal<boolean>;
}

export function TrialPane({ trying, isTyping }: TrialPaneProps) {
  const backend = useBackend();
  const session = useSession();
  const [mostRows, setMostRows] = useState(PAGE);
  const { name, cases } = trying;
  const latest = useView<Trial | null>("prompt.trial", { name, cases, most_rows: mostRows });
  if (!session || latest?.name !== name) return null;
  const trial = isTyping.value ? withoutResults(latest) : latest;
  const isRunning = session.activity === "try" && !isTyping.value && trial.edit !== null;
  const hidden = trial.count - trial.rows.length;
  return (
    <section class="wb-trial" aria-label="Results of the edit">
      <div class="wb-trial-head">
        <div class="wb-row">
          <Button
            kind="primary"
            hint={trial.calls}
            blocked={session.blocked || trial.obstacle}
            onClick={trying.start}
          >
            {trial.price ? `Try · ${trial.price}` : "Try"}
            <span class="wb-keys" aria-hidden="true">
              {KEYS}
            </span>
          </Button>
          <Scopes trial={trial} trying={trying} />
        </div>
        <div role="status">
          <h3>{trial.headline || waiting(trial, isRunning)}</h3>
          <div class="wb-soft wb-trial-advice">
            {trial.advice}{" "}
            {trial.is_hidden && (
              <Button kind="link" onClick={() => backend.act("prompt.show", { name })}>
                Show it
              </Button>
            )}
          </div>
          {trial.error && <div class="wb-problem">{trial.error}</div>}
        </div>
      </div>
      <div class="wb-trial-rows">
        <TrialTable trial={trial} />
        {hidden > 0 && (
          <Button kind="link" onClick={() => setMostRows(mostRows + 2 * PAGE)}>
            Show more of the other {counted(hidden, "case")}
          </Button>
        )}
      </div>
    </section>
  );
}

/** The kernel's results are of an earlier text while the latest is on its way there. */
function withoutResults(trial: Trial): Trial {
  const edit = { status: "pending", answer: "" } as const;
  const rows = trial.rows.map((row) => ({ ...row, edit, change: null }));
  const words = { headline: "", advice: "", error: "", obstacle: "" };
  const price = trial.calls && trial.price; // an edit needs calls, whatever its last text needed
  return {
    ...trial,
    ...words,
    price,
    rows,
    edit: null,
    edit_title: trial.edit_title || "Your edit",
  };
}

function waiting(trial: Trial, isRunning: boolean): string {
  if (!trial.count) return "There is no such case.";
  if (isRunning) return "Trying it…";
  if (trial.error) return "There is no result yet.";
  const cases = trial.count === 1 ? "this case" : `these ${trial.count.toLocaleString("en")}`;
  return `${trial.edit_title || "It"} has not been tried on ${cases}.`;
}

function Scopes({ trial, trying }: { trial: Trial; trying: Trying }) {
  const { cursor, filteredIds } = useNavigation();
  const filtered = filteredIds.value;
  const labels: Record<Scope, string> = {
    failing: counted(trial.failing, trial.is_few ? "sample case" : "failing case"),
    open: "the open case",
    filtered: filtered ? counted(filtered.length, "filtered case") : "the filtered cases",
    all: `all ${counted(trial.all, "case")}`,
  };
  const blocked: Partial<Record<Scope, string | false>> = {
    open: !cursor.value && "Open a case in Results first.",
    filtered: !filtered && "Filter or search in Results first.",
  };
  return (
    <Menu kind="picker" label="on" value={labels[trying.scope]}>
      {(Object.keys(labels) as Scope[]).map((scope) => (
        <MenuItem
          key={scope}
          checked={scope === trying.scope}
          blocked={blocked[scope]}
          onClick={() => trying.choose(scope)}
        >
          {labels[scope]}
        </MenuItem>
      ))}
    </Menu>
  );
}
