/** The open case: why it broke, what was asked, and two or three answers side by side. */

import { useMemo, useState } from "preact/hooks";
import { Why } from "../features/blame/Why";
import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Scroll } from "../kit/Dialog";
import { Menu, MenuItem } from "../kit/Popover";
import { Badge, GLYPHS } from "../kit/status";
import { readable } from "../kit/words";
import type { Lines } from "../results/lines";
import { useNavigation } from "../shell/navigation";
import { AnswerCard } from "./AnswerCard";
import { CaseActions, Expected, NoteBox } from "./CaseEdits";
import { sideBySide } from "./compare";
import type { Answer, Case } from "./data";
import { CaseFiles } from "./Files";
import { Sections } from "./Trace";

const MOST_ANSWERS = 3;

interface CasePaneProps {
  lines: Lines;
  caseId: string;
  /** Whether there is a kernel, which takes notes and edits. */
  isLive?: boolean;
}

export function CasePane({ lines, caseId, isLive }: CasePaneProps) {
  const navigation = useNavigation();
  const data = useView<Case | null>("case", { case_id: caseId });
  const [isRaw, setRaw] = useState(false);
  if (!data) return null;
  const shown = sideBySide(data.answers, lines.column.name, navigation.sideBySide.value);
  const picked = shown.find(({ variant }) => variant === lines.column.name) ?? shown[0];
  const names = shown.map(({ variant }) => variant);
  const choose = (chosen: string[], variant = picked.variant) => {
    navigation.sideBySide.value = chosen;
    navigation.cursor.value = { ...navigation.cursor.value, caseId, variant };
  };
  const spare = data.answers.find(({ variant }) => !names.includes(variant));
  const broken = [picked, ...shown].find(({ change }) => change === "regressed");
  const walk = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isTyping = (event.target as Element).closest(
      "input, textarea, dialog dialog, .wb-popover",
    );
    if (step && !isTyping) lines.walk(step);
  };
  return (
    <section class="wb-case" aria-label="The open case" onKeyDown={walk}>
      <div class="wb-case-head">
        <div class="wb-grow wb-row">
          <h2 class="wb-title">{data.title ?? data.id}</h2>
          {data.badges?.map((text) => (
            <Badge key={text}>{text}</Badge>
          ))}
        </div>
        <Walk lines={lines} />
        <Button
          pressed={isRaw}
          hint="Show the texts unformatted, and mark the words that differ"
          onClick={() => setRaw(!isRaw)}
        >
          Raw
        </Button>
        <Menu label="More for this case">
          {shown.length < MOST_ANSWERS && spare && (
            <MenuItem onClick={() => choose([...names, spare.variant])}>
              Show a third answer
            </MenuItem>
          )}
          {shown.length === MOST_ANSWERS && (
            <MenuItem onClick={() => choose([])}>Show two answers</MenuItem>
          )}
          <MenuItem onClick={() => navigator.clipboard?.writeText(data.id)}>Copy its id</MenuItem>
          {isLive && <CaseActions data={data} shown={shown} />}
        </Menu>
        <Button kind="icon" label="Close the case" onClick={() => closeCase(navigation)}>
          ✕
        </Button>
      </div>
      <Scroll key={data.id}>
        {isLive && broken && <Why variant={broken.variant} caseId={data.id} />}
        {data.inputs && <Inputs texts={data.inputs} isRaw={isRaw} />}
        {data.editing && <Expected data={data} />}
        {!data.editing && data.expected && (
          <Inputs texts={[["Expected", data.expected]]} isRaw={isRaw} />
        )}
        <div class="wb-evidence">
          <div class="wb-answers">
            {shown.map((answer, position) => (
              <AnswerCard
                key={position}
                answer={answer}
                other={position ? shown[0] : shown[1]}
                isRaw={isRaw}
                heading={
                  <VariantMenu
                    answer={answer}
                    all={data.answers}
                    onChoose={(name) =>
                      choose(swapped(names, position, name), answer === picked ? name : undefined)
                    }
                  />
                }
              />
            ))}
          </div>
          {data.has_files && <CaseFiles caseId={data.id} />}
        </div>
        {!isLive && <Notes answers={shown} />}
      </Scroll>
      {isLive && <NoteBox data={data} answer={picked} />}
    </section>
  );
}

/** The case's fields. Long ones are folded, so that the answers stay in view. */
function Inputs({ texts, isRaw }: { texts: [string, string][]; isRaw: boolean }) {
  const [isWhole, setWhole] = useState(false);
  const joined = texts.map(([, text]) => text).join("\n");
  const isLong = joined.length > 700 || joined.split("\n").length > 9;
  return (
    <div>
      <div class="wb-inputs" data-short={isLong && !isWhole}>
        <Sections texts={texts} raw={isRaw} />
      </div>
      {isLong && (
        <Button kind="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : "Show all"}
        </Button>
      )}
    </div>
  );
}

function closeCase({ isCaseOpen }: ReturnType<typeof useNavigation>): void {
  const root = document.activeElement?.closest(".wb");
  isCaseOpen.value = false;
  root?.querySelector<HTMLElement>("[role=grid]")?.focus();
}

/** The names with one put at a position. If it stood elsewhere, the two change places. */
function swapped(names: string[], position: number, name: string): string[] {
  const others = names.map((other) => (other === name ? names[position] : other));
  return others.with(position, name);
}

function Walk({ lines }: { lines: Lines }) {
  const failures = useMemo(() => lines.failures(), [lines]);
  const { line } = lines;
  const position = failures.indexOf(line) + 1;
  const hasEarlier = failures.length > 0 && failures[0] < line;
  const hasLater = failures.length > 0 && failures[failures.length - 1] > line;
  return (
    <>
      {position > 0 && (
        <span class="wb-soft" title="Among the cases that some variant fails">
          {`${position} of ${failures.length.toLocaleString("en")}`}
        </span>
      )}
      <Button
        kind="icon"
        label="Previous failure"
        repeats
        blocked={!hasEarlier && "No earlier case fails."}
        onClick={() => lines.walk(-1)}
      >
        ↑
      </Button>
      <Button
        kind="icon"
        label="Next failure"
        repeats
        blocked={!hasLater && "No later case fails."}
        onClick={() => lines.walk(1)}
      >
        ↓
      </Button>
    </>
  );
}

interface VariantMenuProps {
  answer: Answer;
  all: Answer[];
  onChoose: (name: string) => void;
}

function VariantMenu({ answer, all, onChoose }: VariantMenuProps) {
  if (all.length < 3) return <b>{readable(answer.variant)}</b>;
  return (
    <Menu kind="link" label={readable(answer.variant)}>
      {all.map(({ variant, status, change }) => (
        <MenuItem
          key={variant}
          checked={variant === answer.variant}
          onClick={() => onChoose(variant)}
        >
          {`${GLYPHS[status]} ${readable(variant)} ${change ? GLYPHS[change] : ""}`}
        </MenuItem>
      ))}
    </Menu>
  );
}

function Notes({ answers }: { answers: Answer[] }) {
  const noted = answers.filter(({ note, label }) => note || label);
  const texts = noted.map(({ variant, note, label }): [string, string] => [
    `Note on ${variant}`,
    [label, note].filter(Boolean).join(": "),
  ]);
  return <Sections texts={texts} />;
}
