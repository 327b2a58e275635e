/** Judge a pair: its button, its options and its result. */

import { useState } from "preact/hooks";
import { Band } from "../../analysis/Band";
import { StartDialog } from "../../analysis/StartDialog";
import { useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { About, Input, Select } from "../../kit/Field";
import { useSession } from "../../shell/session";
import { type Comparison, Outcomes } from "./Outcomes";

/** The view `pair.plan`, from `workbench/features/pairwise/screen.py`. */
interface Plan {
  obstacle: string;
  variants: string[];
  pair: string[];
}

const TITLE = "Judge a pair";

export function PairAction() {
  const session = useSession();
  const plan = useView<Plan | null>("pair.plan");
  const [isOpen, setOpen] = useState(false);
  const [criteria, setCriteria] = useState("");
  if (!plan || !session) return null;
  return (
    <>
      <Button
        blocked={plan.obstacle || session.blocked}
        hint="Have the judge pick the better of two variants' answers"
        onClick={() => setOpen(true)}
      >
        {TITLE}
      </Button>
      {isOpen && (
        <PairDialog
          plan={plan}
          criteria={criteria}
          onCriteria={setCriteria}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

interface PairDialogProps {
  plan: Plan;
  criteria: string;
  onCriteria: (text: string) => void;
  onClose: () => void;
}

function PairDialog({ plan, criteria, onCriteria, onClose }: PairDialogProps) {
  const [baseline, setBaseline] = useState(plan.pair[0]);
  const [candidate, setCandidate] = useState(plan.pair[1]);
  const price = useView<string>("pair.price", { baseline, candidate });
  const problem = plan.obstacle || (baseline === candidate ? "Choose two different variants." : "");
  return (
    <StartDialog
      title={TITLE}
      about="On each case the judge picks the better of two answers. It sees them in both orders. If its pick changes with the order, the case is a tie."
      verb="Compare"
      price={price}
      action="pair.start"
      args={{ baseline, candidate, criteria }}
      blocked={problem}
      onClose={onClose}
    >
      <Select label="Variant" value={candidate} options={plan.variants} onChange={setCandidate} />
      <div>
        <Select label="Against" value={baseline} options={plan.variants} onChange={setBaseline} />
        <About problem={problem} />
      </div>
      <Input
        multiline
        label="What makes an answer better?"
        placeholder="Optional, such as: it is correct, and short"
        value={criteria}
        onInput={onCriteria}
      />
    </StartDialog>
  );
}

export function PairResult() {
  const comparison = useView<Comparison | null>("pair");
  if (!comparison) return null;
  return (
    <Band
      title={TITLE}
      kind="pair"
      data={comparison}
      details={(close) => <Outcomes comparison={comparison} onLeave={close} />}
    />
  );
}
