/** The unsaved edits: what Save would write, and those that stand in its way. */

import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/Notice";
import type { Problem, Session } from "./session";

const MOST_PROBLEMS = 3;
const TONES: Record<string, string> = { "+": "pass", "-": "fail" };

/** The view `changes`: the lines of a unified diff for each file, and any obstacle or warning. */
interface Planned {
  files: [string, string[]][];
  problem: string;
}

export function Changes({ session, onClose }: { session: Session; onClose: () => void }) {
  const backend = useBackend();
  const planned = useView<Planned>("changes");
  const closeAfter = (action: string) => () => backend.act(action).then(onClose);
  const actions = (
    <>
      <Button hint="Undo brings them back" onClick={closeAfter("discard_all")}>
        Discard all
      </Button>
      <Button kind="primary" blocked={session.cannot_save} onClick={closeAfter("save")}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog title={`Unsaved: ${session.unsaved}`} onClose={onClose} actions={actions}>
      <Problems problems={session.problems} />
      {planned?.problem && <Notice tone="warning">{planned.problem}</Notice>}
      {planned?.files.map(([name, lines]) => (
        <div key={name}>
          <b>{name}</b>
          <Diff lines={lines} />
        </div>
      ))}
    </Dialog>
  );
}

function Diff({ lines }: { lines: string[] }) {
  return (
    <div class="wb-diff wb-code wb-text">
      {lines.map((line, index) => (
        <div key={index} data-tone={TONES[line[0]]}>
          {line.startsWith("@@") ? "⋯" : line}
        </div>
      ))}
    </div>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  const backend = useBackend();
  return (
    <>
      {problems.slice(0, MOST_PROBLEMS).map(({ part, key, text, is_conflict, on_disk }) => (
        <Notice
          key={`${part} ${key} ${text}`}
          tone="warning"
          actions={
            <>
              {is_conflict && (
                <Button kind="link" onClick={() => backend.act("keep_mine", { part, key })}>
                  Keep mine
                </Button>
              )}
              <Button kind="link" onClick={() => backend.act("discard", { part, key })}>
                Discard this edit
              </Button>
            </>
          }
        >
          {text}
          {on_disk.length > 0 && (
            <details class="wb-on-disk" open>
              <summary>What is on disk now</summary>
              <Diff lines={on_disk} />
            </details>
          )}
        </Notice>
      ))}
    </>
  );
}
