/** A race between the variants that are shown: its button, its options and its result. */

import { useState } from "preact/hooks";
import { Band, type BandData, Stretch } from "../../analysis/Band";
import { Name } from "../../analysis/Name";
import { numberIn } from "../../analysis/numbers";
import { StartDialog } from "../../analysis/StartDialog";
import { useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { About, Input, Select } from "../../kit/Field";
import { Badge } from "../../kit/status";
import { useSession } from "../../shell/session";

/** The views `race.plan` and `race`, from `workbench/features/race/screen.py`. */
interface Plan {
  variants: number;
  obstacle: string;
  /** Why a race cannot go by cost. */
  unpriced: string;
  price: string;
}

interface Lane {
  name: string;
  mark: keyof typeof MARKS;
  seen: number;
  cases: number;
  rate: string;
}

const MARKS = {
  "race winner": { text: "★ winner", badge: "best", bar: "pass" },
  dropped: { text: "✗ dropped", badge: "pending", bar: "pending" },
  "": { text: "… still in", badge: "pending", bar: undefined },
} as const;
const GOALS: [string, string][] = [
  ["best", "The best variant"],
  ["cheapest", "The cheapest that is about as good as the best"],
  ["floor", "The cheapest that reaches a pass rate"],
];

export function RaceAction() {
  const session = useSession();
  const plan = useView<Plan | null>("race.plan");
  const [isOpen, setOpen] = useState(false);
  if (!plan || !session) return null;
  return (
    <>
      <Button
        blocked={plan.obstacle || session.blocked}
        hint="Find the best variant with fewer calls than a full run"
        onClick={() => setOpen(true)}
      >
        Race
      </Button>
      {isOpen && <RaceDialog plan={plan} onClose={() => setOpen(false)} />}
    </>
  );
}

function RaceDialog({ plan, onClose }: { plan: Plan; onClose: () => void }) {
  const [goal, setGoal] = useState("best");
  const [points, setPoints] = useState("1");
  const [floor, setFloor] = useState("90");
  const hasFloor = goal === "floor";
  const number = numberIn(hasFloor ? floor : points, 0, 100);
  const share = (number ?? 0) / 100;
  const problem = number === null ? "Give a number from 0 to 100, such as 2.5." : "";
  const unpriced = goal === "best" ? "" : plan.unpriced;
  return (
    <StartDialog
      title={`Race ${plan.variants} variants`}
      about="The variants answer the cases in rounds, and those that fall behind drop out. This usually takes far fewer calls than a full run."
      verb="Start the race"
      price={plan.price}
      action="race.start"
      args={hasFloor ? { at_least: share } : { within: share, cheapest: goal === "cheapest" }}
      blocked={plan.obstacle || unpriced || problem}
      onClose={onClose}
    >
      <div>
        <Select label="Find" value={goal} options={GOALS} onChange={setGoal} />
        <About problem={unpriced} />
      </div>
      {hasFloor ? (
        <Input label="Pass rate, in percent" value={floor} onInput={setFloor} problem={problem} />
      ) : (
        <Input
          label="Close enough, in points"
          value={points}
          onInput={setPoints}
          problem={problem}
          help="Pass rates this close count as equal. A larger number ends the race sooner."
        />
      )}
    </StartDialog>
  );
}

export function RaceResult() {
  const race = useView<(BandData & { lanes: Lane[] }) | null>("race");
  if (!race) return null;
  return <Band title="Race" kind="race" data={race} details={() => <Lanes lanes={race.lanes} />} />;
}

function Lanes({ lanes }: { lanes: Lane[] }) {
  return (
    <table class="wb-table" aria-label="Who was dropped when">
      <thead>
        <tr>
          <th>Variant</th>
          <th>Result</th>
          <th class="wb-picture-column">How far it got</th>
          <th>Cases</th>
          <th>Passed</th>
        </tr>
      </thead>
      <tbody>
        {lanes.map(({ name, mark, seen, cases, rate }) => (
          <tr key={name}>
            <th scope="row">
              <Name text={name} />
            </th>
            <td>
              <Badge tone={MARKS[mark].badge}>{MARKS[mark].text}</Badge>
            </td>
            <td>
              <Stretch to={seen / cases} tone={MARKS[mark].bar} />
            </td>
            <td class="wb-unbroken">
              {seen.toLocaleString("en")} of {cases.toLocaleString("en")}
            </td>
            <td>{rate}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
