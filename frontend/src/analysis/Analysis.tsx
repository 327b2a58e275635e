/** The place Analysis: a row of the sections that fit the suite, and the one that is chosen. */

import "./analysis.css";
import { FailureModes } from "../features/analyze/FailureModes";
import { ReadCount } from "../features/analyze/Reading";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { useNavigation } from "../shell/navigation";
import { useSession } from "../shell/session";
import type { SectionData } from "./data";
import { History } from "./History";
import { Section } from "./Section";

const MODES = "Failure modes";
const WITHOUT_LINKS = [MODES, "Cost and speed", "History"];

export function Analysis() {
  const navigation = useNavigation();
  const session = useSession();
  const fitting = useView<string[]>("analysis.sections");
  if (!session || !fitting) return null;
  const canRead = session.features.includes("analyze");
  const names = canRead ? [MODES, ...fitting] : [...fitting];
  if (session.features.includes("history")) names.push("History");
  const shown = names.find((name) => name === navigation.section.value) ?? names[0];
  const choose = (name: string) => {
    navigation.section.value = name;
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
            ? "Work is under way, so these numbers may still change"
            : !WITHOUT_LINKS.includes(shown) && "Click an underlined number to see its cases"}
        </span>
        {shown === MODES && <ReadCount />}
        {canRead && <Button onClick={() => navigation.read()}>Read the next</Button>}
      </nav>
      {shown === MODES && <FailureModes />}
      {shown === "History" && <History />}
      {fitting.includes(shown) && <Figures name={shown} />}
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
  return <Section key={section.name} section={section} onPick={showCases} />;
}
