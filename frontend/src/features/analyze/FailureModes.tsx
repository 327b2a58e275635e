/** The pane Failure modes: the modes by frequency, and the one that is open. */

import "./analyze.css";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Notice } from "../../kit/Notice";
import { Split } from "../../kit/Split";
import { Badge } from "../../kit/status";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";
import type { Modes } from "./data";
import { ModePane } from "./ModePane";

export function FailureModes() {
  const { mode } = useNavigation();
  const modes = useView<Modes>("modes");
  if (!modes) return null;
  if (!modes.rows.length) {
    return (
      <div class="wb-empty">
        No answer has failed so far. Read some, and note what is wrong. Your notes are grouped into
        failure modes here.
      </div>
    );
  }
  const names = modes.rows.map(({ name }) => name);
  const open = names.includes(mode.value) ? mode.value : names[0];
  return (
    <>
      {modes.warnings.map((text) => (
        <Notice key={text} tone="warning">
          {text}
        </Notice>
      ))}
      <Split
        label="Resize the failure modes"
        initial={31}
        left={<ModeList modes={modes} open={open} />}
        right={<ModePane key={open} name={open} names={names} />}
      />
    </>
  );
}

function ModeList({ modes, open }: { modes: Modes; open: string }) {
  const backend = useBackend();
  const session = useSession();
  const { mode } = useNavigation();
  const most = Math.max(...modes.rows.map(({ count }) => count));
  const blocked = session?.blocked || modes.obstacle;
  const isNext = !blocked && !session?.calls && !modes.rows[0].badge;
  const verb = modes.is_grouped ? "Group again" : "Group";
  const group = async () => {
    const outcome = await backend.act("modes.group");
    if (outcome.ok && !modes.is_grouped) mode.value = "";
  };
  return (
    <>
      <div class="wb-row wb-modes-head">
        <h2 class="wb-title">{modes.headline}</h2>
        <Button
          kind={isNext ? "primary" : "plain"}
          blocked={blocked}
          hint={modes.about}
          onClick={group}
        >
          {modes.price ? `${verb} · ${modes.price}` : verb}
        </Button>
      </div>
      <nav class="wb-modes" aria-label="Failure modes">
        {modes.rows.map(({ name, count, badge, tone }) => (
          <button
            key={name}
            type="button"
            aria-current={name === open}
            onClick={() => {
              mode.value = name;
            }}
          >
            <b>{name}</b> <b>{count.toLocaleString("en")}</b>
            <span class="wb-share">
              <span style={{ width: `${(100 * count) / most}%` }} />
            </span>
            {badge && <Badge tone={tone}>{badge}</Badge>}
          </button>
        ))}
      </nav>
      <div class="wb-modes-foot wb-soft">{modes.advice}</div>
    </>
  );
}
