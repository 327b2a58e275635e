/** A search for a better prompt: its button, its budget and its proposal. */

import { useState } from "preact/hooks";
import { Band, type BandData } from "../../analysis/Band";
import { numberIn } from "../../analysis/numbers";
import { StartDialog } from "../../analysis/StartDialog";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { About, Input } from "../../kit/Field";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";
import { type Edit, Proposal, type Step, Steps } from "./Proposal";

/** The views `improve.plan` and `improvement`, from `workbench/features/improve/screen.py`. */
interface Plan {
  about: string;
  obstacle: string;
  price: string;
}

interface Improvement extends BandData {
  edits: Edit[];
  steps: Step[];
  /** The variant that the proposal has become, if any. */
  added_as?: string;
  /** Whether it is about the variant that is open. */
  is_open?: boolean;
}

const USUAL_BUDGET = 2000;

export function ImproveAction({ variant }: { variant: string }) {
  const session = useSession();
  const obstacle = useView<string | null>("improve.obstacle", { variant });
  const [isOpen, setOpen] = useState(false);
  if (typeof obstacle !== "string" || !session) return null;
  return (
    <>
      <Button
        blocked={obstacle || session.blocked}
        hint="Search for a better prompt"
        onClick={() => setOpen(true)}
      >
        Improve…
      </Button>
      {isOpen && <ImproveDialog variant={variant} onClose={() => setOpen(false)} />}
    </>
  );
}

function ImproveDialog({ variant, onClose }: { variant: string; onClose: () => void }) {
  const [budget, setBudget] = useState(String(USUAL_BUDGET));
  const calls = numberIn(budget, 1, 1e6);
  const isValid = Number.isInteger(calls);
  const problem = isValid ? "" : "Give a whole number from 1 to a million, such as 500.";
  const args = { variant, max_calls: isValid ? calls : USUAL_BUDGET };
  const plan = useView<Plan>("improve.plan", args);
  return (
    <StartDialog
      title={`Improve ${variant}`}
      about={plan?.about}
      verb="Search"
      price={plan?.price}
      action="improve.start"
      args={args}
      blocked={plan?.obstacle || problem}
      onClose={onClose}
    >
      <Input
        label="Budget, in calls"
        value={budget}
        onInput={setBudget}
        problem={problem}
        help="The search ends early if it stops finding improvements. Stored answers cost nothing."
      />
      <About problem={plan?.obstacle} />
    </StartDialog>
  );
}

export function ImproveResult({ variant }: { variant: string }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const found = useView<Improvement | null>("improvement", { variant });
  if (!found) return null;
  const { edits, steps, added_as, is_open } = found;
  const action = added_as ? (
    <Button onClick={() => navigation.editVariant(added_as)}>Added as {added_as}</Button>
  ) : (
    <Button onClick={() => backend.act("improve.add")}>Add it as a variant</Button>
  );
  const details = () => (
    <>
      {edits.length > 0 && <Proposal edits={edits} />}
      <Steps steps={steps} />
    </>
  );
  return (
    <Band
      title="Improve"
      kind="improve"
      data={found}
      details={details}
      action={edits.length > 0 && action}
    >
      {is_open && !added_as && edits.length > 0 && <Proposal edits={edits} />}
    </Band>
  );
}
