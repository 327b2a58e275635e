/** Blame, on the broken cell that is open. */

import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";

/** The view `blame`, from `workbench/features/blame/screen.py`. */
interface Blame {
  title: string;
  lines: string[];
  edits: { part: string; old: string; new: string; place: string }[];
  /** Why no search can be made. */
  obstacle: string;
  price: string;
}

export function Why({ variant, caseId }: { variant: string; caseId: string }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const session = useSession();
  const args = { variant, case_id: caseId };
  const blame = useView<Blame | null>("blame", args);
  if (!blame || !session) return null;
  const kind = session.calls ? "plain" : "primary";
  const tryWithout = async () => {
    const outcome = await backend.act<string>("blame.without", args);
    if (outcome.ok) navigation.openCase(caseId, outcome.value);
  };
  return (
    <section class="wb-card wb-why" data-tone="wash" aria-label="Why it broke">
      <div class="wb-row">
        <b class="wb-grow">{blame.title}</b>
        {blame.edits.length > 0 && (
          <Button kind={kind} blocked={session.blocked} onClick={tryWithout}>
            Try without {blame.edits.length > 1 ? "them" : "it"}
          </Button>
        )}
        {!blame.edits.length && !blame.obstacle && (
          <Button
            kind={kind}
            blocked={session.blocked}
            onClick={() => backend.act("blame.start", args)}
          >
            Why? {blame.price}
          </Button>
        )}
      </div>
      {blame.edits.map((edit, index) => (
        <div key={index} class="wb-edit wb-code wb-text" data-tone="fail" title={edit.part}>
          {[edit.old && `− ${edit.old}`, edit.new && `+ ${edit.new}`].filter(Boolean).join("\n")}
          {edit.place && <div class="wb-soft">{edit.place}</div>}
        </div>
      ))}
      {[blame.obstacle, ...blame.lines].filter(Boolean).map((line) => (
        <div key={line} class="wb-soft">
          {line}
        </div>
      ))}
    </section>
  );
}
