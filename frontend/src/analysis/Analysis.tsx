/** The place Analysis: a row of the sections that fit the suite, and the one that is chosen. */

import "./analysis.css";
import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { type Navigation, useNavigation } from "../shell/navigation";
import { useSession } from "../shell/session";
import type { SectionData } from "./data";
import { History } from "./History";
import { Section } from "./Section";

const FIRST = "Overview";
const WITHOUT_LINKS = ["Cost and speed", "History"];
const remembered = new WeakMap<Navigation, string>(); // so that it outlasts a visit to Results

export function Analysis() {
  const navigation = useNavigation();
  const session = useSession();
  const fitting = useView<string[]>("analysis.sections");
  const [chosen, setChosen] = useState(remembered.get(navigation) ?? FIRST);
  if (!session || !fitting) return null;
  const names = session.features.includes("history") ? [...fitting, "History"] : fitting;
  const shown = names.includes(chosen) ? chosen : FIRST;
  const choose = (name: string) => {
    remembered.set(navigation, name);
    setChosen(name);
  };
  return (
    <>
      <nav class="wb-bar wb-section-row" aria-label="Sections">
        {names.map((name) => (
          <Button key={name} pressed={name === shown} onClick={() => choose(name)}>
            {name}
          </Button>
        ))}
        <span class="wb-grow wb-clip wb-soft">
          {session.activity
            ? "Work is under way, so these figures may still change"
            : !WITHOUT_LINKS.includes(shown) && "Click an underlined figure to see its cases"}
        </span>
      </nav>
      {shown === "History" ? <History /> : <Figures name={shown} />}
    </>
  );
}

function Figures({ name }: { name: string }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const section = useView<SectionData & { name: string }>("analysis", { section: name });
  if (!section) return null;
  const showCases = async (link: string) => {
    const args = { section: section.name, link };
    const outcome = await backend.act<{ label: string; ids: string[] }>("analysis.cases", args);
    if (outcome.ok) navigation.showCases(outcome.value.label, outcome.value.ids);
  };
  return (
    <Section
      key={section.name}
      section={section}
      onPick={showCases}
      action={section.name === "Failures" && <Classify />}
    />
  );
}

function Classify() {
  const backend = useBackend();
  const session = useSession();
  const plan = useView<{ price: string; obstacle: string } | null>("classifying");
  if (!plan || !session) return null;
  const blocked = session.blocked || plan.obstacle;
  return (
    <Button
      kind={blocked || session.calls ? "plain" : "primary"}
      blocked={blocked}
      hint="The suite's judge names the class of each failure that no rule decides."
      onClick={() => backend.act("classify")}
    >
      Classify failures{plan.price && ` · ${plan.price}`}
    </Button>
  );
}
