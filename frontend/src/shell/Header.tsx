/** The top of the screen: the five places, and Undo, Save, Run and Expand. */

import { useState } from "preact/hooks";
import { useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Badge } from "../kit/status";
import { Changes } from "./Changes";
import { PLACES, useNavigation } from "./navigation";
import type { Session } from "./session";

interface HeaderProps {
  session: Session;
  isExpanded: boolean;
  onExpand: () => void;
}

export function Header({ session, isExpanded, onExpand }: HeaderProps) {
  const backend = useBackend();
  const [showsChanges, setShowsChanges] = useState(false);
  const { activity, progress, unsaved } = session;
  const status = activity ? progress.text : session.status;
  return (
    <div class="wb-header">
      <b class="wb-title wb-clip" title={session.name}>
        {session.name}
      </b>
      {session.branch && <Badge>branch: {session.branch}</Badge>}
      <Tabs />
      <span class="wb-status wb-soft wb-clip" title={status}>
        {status}
      </span>
      {unsaved && (
        <Button kind="link" hint={`Unsaved: ${unsaved}`} onClick={() => setShowsChanges(true)}>
          Unsaved
        </Button>
      )}
      <Button
        kind="icon"
        label="Undo"
        repeats
        blocked={!session.can_undo && "There is nothing to undo."}
        onClick={() => backend.act("undo")}
      >
        ↶
      </Button>
      <Button
        kind="icon"
        label="Redo"
        repeats
        blocked={!session.can_redo && "There is nothing to redo."}
        onClick={() => backend.act("redo")}
      >
        ↷
      </Button>
      <Button
        hint="Write your edits to the suite's files"
        blocked={session.cannot_save}
        onClick={() => backend.act("save")}
      >
        Save
      </Button>
      <RunOrStop session={session} />
      <Button
        pressed={isExpanded}
        hint={isExpanded ? "Back to the notebook (Escape)" : "Fill the window"}
        onClick={onExpand}
      >
        Expand
      </Button>
      {activity && (
        <progress aria-label="Progress" max={Math.max(progress.total, 1)} value={progress.done} />
      )}
      {showsChanges && <Changes session={session} onClose={() => setShowsChanges(false)} />}
    </div>
  );
}

function RunOrStop({ session }: { session: Session }) {
  const backend = useBackend();
  const { place } = useNavigation();
  if (session.activity) {
    const { is_stopping } = session.progress;
    return (
      <Button
        key="stop"
        repeats
        hint={
          is_stopping ? "Abandon the calls under way" : "Finish the calls under way, and keep them"
        }
        onClick={() => backend.act("stop")}
      >
        {is_stopping ? "Stop now" : "Stop"}
      </Button>
    );
  }
  const isNext = session.calls > 0 && !session.blocked && place.value !== "Prompts";
  return (
    <Button
      key="run"
      kind={isNext ? "primary" : "plain"}
      hint={session.estimate}
      blocked={session.blocked}
      onClick={() => backend.act("run")}
    >
      {`Run ${session.price}`.trim()}
    </Button>
  );
}

function Tabs() {
  const { place } = useNavigation();
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (PLACES.indexOf(place.value) + step + PLACES.length) % PLACES.length;
    place.value = PLACES[index];
    ((event.currentTarget as HTMLElement).children[index] as HTMLElement).focus();
  };
  return (
    <div class="wb-tabs" role="tablist" aria-label="Places" onKeyDown={onKeyDown}>
      {PLACES.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === place.value}
          tabIndex={name === place.value ? 0 : -1}
          onClick={() => {
            place.value = name;
          }}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
