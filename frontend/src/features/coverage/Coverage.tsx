/** Checking a variant's coverage: the button, the progress, and the offer about harmful lines. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { StartDialog } from "../../analysis/StartDialog";
import { useBackend } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { counted, readable } from "../../kit/words";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";
import { Drafts } from "./Drafts";
import { useCoverage } from "./data";

interface Plan {
  about: string;
  price: string;
}

const UNDER_WAY: Record<string, string | undefined> = {
  coverage: "Checking coverage",
  drafts: "Drafting cases",
};

interface CheckProps {
  variant: string;
  /** Words for a link, in place of the usual button. */
  link?: string;
}

export function CheckCoverage({ variant, link }: CheckProps) {
  const backend = useBackend();
  const session = useSession();
  const coverage = useCoverage(variant);
  const [plan, setPlan] = useState<Plan | null>(null);
  if (!coverage || !session) return null;
  const open = async () => {
    const outcome = await backend.act<Plan | null>("coverage.plan", { variant });
    if (outcome.ok) setPlan(outcome.value);
  };
  return (
    <>
      <Button
        kind={link ? "link" : "plain"}
        blocked={session.blocked}
        hint="Find which lines the cases depend on. You see the cost before it starts."
        onClick={open}
      >
        {link ?? "Check coverage"}
      </Button>
      {plan && (
        <StartDialog
          title={`Coverage of ${readable(variant)}`}
          about={plan.about}
          verb="Check"
          price={plan.price}
          action="coverage.start"
          args={{ variant }}
          onClose={() => setPlan(null)}
        >
          {null}
        </StartDialog>
      )}
    </>
  );
}

/** What stands above the editors: work under way or a message, and any drafted cases. */
export function CoverageStatus({ variant }: { variant: string }) {
  const backend = useBackend();
  const session = useSession();
  const coverage = useCoverage(variant);
  const bar = useRef<HTMLDivElement>(null);
  const work = UNDER_WAY[session?.activity ?? ""];
  useLayoutEffect(() => {
    if (work) bar.current?.scrollIntoView({ block: "nearest" });
  }, [work]);
  if (!coverage || !session) return null;
  const { done, total } = session.progress;
  return (
    <>
      {work && (
        <div ref={bar} class="wb-card wb-row wb-coverage-status" data-tone="wash">
          <span class="wb-grow">
            <b>{work}</b> <span class="wb-soft">{counted(coverage.calls, "call")} so far</span>
          </span>
          <progress aria-label="This step" value={done} max={total || 1} />
        </div>
      )}
      {!work && coverage.message && (
        <div class="wb-card wb-row wb-coverage-status" data-tone="wash" role="status">
          <span class="wb-grow">
            {coverage.is_trouble && <b aria-hidden="true">! </b>}
            {readable(coverage.message)}
          </span>
          {coverage.can_dismiss && (
            <Button kind="link" onClick={() => backend.act("dismiss", { kind: "coverage" })}>
              Dismiss
            </Button>
          )}
        </div>
      )}
      <Drafts />
    </>
  );
}

export function HarmfulLines({
  variant,
  isCaptured = false,
}: {
  variant: string;
  isCaptured?: boolean;
}) {
  const backend = useBackend();
  const navigation = useNavigation();
  const marks = useCoverage(variant)?.marks;
  const count = marks?.lines.filter(({ status }) => status === "hurts").length;
  if (!marks?.is_current || marks.is_captured !== isCaptured || !count) return null;
  const { gate } = marks;
  const them = count > 1 ? "them" : "it";
  const add = async () => {
    const outcome = await backend.act<string>("coverage.without", { variant });
    if (outcome.ok) navigation.editVariant(outcome.value);
  };
  return (
    <div class="wb-coverage-note">
      <span class="wb-soft">
        {count > 1 ? `${count} lines hurt. ` : "One line hurts. "}
        {gate && (
          <>
            Without {them}, the prompt fixes {counted(gate.fixed, "case")} and breaks{" "}
            {gate.broken || "none"} (gate: <b>{gate.verdict}</b>).{" "}
          </>
        )}
      </span>
      {gate ? (
        <Button kind="link" hint="Add it as an unsaved variant" onClick={add}>
          Try without {them}
        </Button>
      ) : (
        <CheckCoverage variant={variant} link={`Check the prompt without ${them}`} />
      )}
    </div>
  );
}
