/** Picking the variants, graders, baseline and tags. No pick calls a model or is saved. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Checkbox, Input, Search, Select } from "../kit/Field";
import { Popover, useClose } from "../kit/Popover";
import { readable } from "../kit/words";

const MOST_WITHOUT_SEARCH = 10;
const REPEATS = [1, 2, 3, 5, 10, 20, 50, 100];

interface Choice {
  key: string;
  label: string;
  on: boolean;
}

/** The view `picks`. */
interface Picks {
  variants: Choice[];
  graders: Choice[];
  tags: Choice[];
  baseline: string;
  baselines: string[];
  ref: string;
  has_file: boolean;
  repeats: number;
  fresh: boolean;
}

export function Pickers() {
  const picks = useView<Picks>("picks");
  if (!picks) return null;
  return (
    <>
      <Popover label="Variants" value={howMany(picks.variants)}>
        <Ticks choices={picks.variants} action="pick.variant" />
        <hr />
        <Sampling picks={picks} />
      </Popover>
      <Popover label="Graders" value={howMany(picks.graders)}>
        <Ticks choices={picks.graders} action="pick.grader" />
      </Popover>
      <Popover label="Baseline" value={picks.ref || readable(picks.baseline)}>
        <Baseline picks={picks} />
      </Popover>
      {picks.tags.length > 0 && (
        <Popover label="Tags" value={tickedTags(picks.tags)}>
          <div class="wb-help">Run and compare only the cases with these tags.</div>
          <Ticks choices={picks.tags} action="pick.tag" />
        </Popover>
      )}
    </>
  );
}

function howMany(choices: Choice[]): string {
  const on = choices.filter((choice) => choice.on).length;
  return on === choices.length ? `${on}` : `${on} of ${choices.length}`;
}

function tickedTags(tags: Choice[]): string {
  const ticked = tags.filter((tag) => tag.on).map((tag) => tag.label);
  return ticked.join(", ") || "all";
}

function Ticks(props: { choices: Choice[]; action: string }) {
  const { choices, action } = props;
  const backend = useBackend();
  const [words, setWords] = useState("");
  const found = choices.filter(({ label }) => label.toLowerCase().includes(words.toLowerCase()));
  return (
    <>
      {choices.length > MOST_WITHOUT_SEARCH && (
        <Search label="Find" value={words} onInput={setWords} />
      )}
      {found.slice(0, 200).map(({ key, label, on }) => (
        <Checkbox key={key} checked={on} onChange={(on) => backend.act(action, { key, on })}>
          {readable(label)}
        </Checkbox>
      ))}
      {!found.length && <div class="wb-help">There is none.</div>}
    </>
  );
}

function Sampling({ picks }: { picks: Picks }) {
  const backend = useBackend();
  const counts = [...new Set([...REPEATS, picks.repeats])].sort((a, b) => a - b);
  return (
    <>
      <Select
        label="Answers for each case"
        value={String(picks.repeats)}
        options={counts.map(String)}
        onChange={(count) => backend.act("pick.repeats", { count: Number(count) })}
      />
      <Checkbox checked={picks.fresh} onChange={(on) => backend.act("pick.fresh", { on })}>
        Ignore stored answers, and ask again
      </Checkbox>
      {picks.has_file && (
        <Button
          kind="link"
          hint="Load the suite's Python again, and forget the replies of its functions"
          onClick={() => backend.act("reload")}
        >
          Reload the suite
        </Button>
      )}
    </>
  );
}

function Baseline({ picks }: { picks: Picks }) {
  const backend = useBackend();
  const close = useClose();
  const [ref, setRef] = useState(picks.ref);
  const [problem, setProblem] = useState("");
  const pickVariant = (name: string) => {
    close();
    backend.act("pick.baseline", { name });
  };
  const pickRef = async () => {
    const outcome = await backend.attempt("pick.ref", { ref });
    if (outcome.ok) close();
    else setProblem(outcome.problem);
  };
  return (
    <>
      {picks.has_file && (
        <>
          <Input
            label="Git branch or commit"
            placeholder="main"
            help="Each variant that has changed is compared with its version at that commit."
            value={ref}
            problem={problem}
            onInput={setRef}
            onEnter={pickRef}
          />
          <div class="wb-row" style={{ marginTop: "8px" }}>
            <Button onClick={pickRef}>Compare</Button>
          </div>
          <hr />
        </>
      )}
      <div class="wb-label">Variant</div>
      {picks.baselines.map((name) => (
        <button
          key={name}
          type="button"
          class="wb-item"
          aria-current={!picks.ref && name === picks.baseline}
          onClick={() => pickVariant(name)}
        >
          {readable(name)}
        </button>
      ))}
    </>
  );
}
