/** One failure mode: what can be done with it, its judge, and its answers. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Scroll } from "../../kit/Dialog";
import { NameDialog } from "../../kit/NameDialog";
import { Menu, MenuItem } from "../../kit/Popover";
import { Badge, GLYPHS } from "../../kit/status";
import { readable } from "../../kit/words";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";
import { type Mode, type ModeAnswer, NOT_GROUPED } from "./data";
import { JudgeCard } from "./JudgeCard";

const PAGE = 30; // answers

export function ModePane({ name, names }: { name: string; names: string[] }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const blocked = useSession()?.blocked;
  const [most, setMost] = useState(PAGE);
  const [isRenaming, setRenaming] = useState(false);
  const mode = useView<Mode | null>("mode", { name, most });
  if (!mode) return null;
  const others = names.filter((other) => other !== name && other !== NOT_GROUPED);
  const open = (other: string) => {
    navigation.mode.value = other;
  };
  const merge = async (into: string) => {
    if ((await backend.act("modes.merge", { name, into })).ok) open(into);
  };
  const showCases = async () => {
    const outcome = await backend.act<string[]>("modes.cases", { name });
    if (outcome.ok) navigation.showCases(name, outcome.value);
  };
  const targets = name === NOT_GROUPED ? others : [...others, NOT_GROUPED];
  return (
    <section class="wb-pane" aria-label="The open failure mode" onFocusIn={() => open(name)}>
      <div class="wb-row wb-modes-head">
        <h2 class="wb-title wb-grow">{name}</h2>
        {mode.judge && (
          <Button blocked={blocked} onClick={() => setRenaming(true)}>
            Rename
          </Button>
        )}
        {mode.judge && others.length > 0 && (
          <Menu kind="plain" label="Merge">
            {others.map((other) => (
              <MenuItem key={other} blocked={blocked} onClick={() => merge(other)}>
                Into “{other}”
              </MenuItem>
            ))}
          </Menu>
        )}
        <Button onClick={showCases}>Show in the matrix</Button>
      </div>
      <Scroll>
        {mode.description && <div class="wb-soft wb-text">{mode.description}</div>}
        {mode.judge && <JudgeCard name={name} judge={mode.judge} />}
        <div>
          <div class="wb-label">
            {mode.judge?.rates ? "Answers, disagreements first" : "Answers"}
          </div>
          <ul class="wb-mode-answers" aria-label="Answers">
            {mode.answers.map((answer) => (
              <Answer key={answer.item} answer={answer} targets={targets} />
            ))}
          </ul>
        </div>
        {mode.total > mode.answers.length && (
          <Button onClick={() => setMost(most + PAGE)}>Show more</Button>
        )}
      </Scroll>
      {isRenaming && (
        <NameDialog
          title="Rename the failure mode"
          verb="Rename"
          initial={name}
          request={(to) => ["modes.rename", { name, to }]}
          onNamed={open}
          onClose={() => setRenaming(false)}
        />
      )}
    </section>
  );
}

function Answer({ answer, targets }: { answer: ModeAnswer; targets: string[] }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const blocked = useSession()?.blocked;
  const [isNaming, setNaming] = useState(false);
  const { item, person, judge } = answer;
  const disagrees = Boolean(judge) && judge !== person;
  return (
    <li class="wb-card">
      <div class="wb-row">
        <b class="wb-grow wb-text">{answer.title}</b>
        <span class="wb-soft">{readable(answer.variant)}</span>
        {answer.is_seen && <Badge>shown to the writer</Badge>}
        {person && <Badge tone={person}>{`${GLYPHS[person]} you: ${person}`}</Badge>}
        {judge && (
          <Badge tone={disagrees ? "best" : judge}>{`${GLYPHS[judge]} judge: ${judge}`}</Badge>
        )}
        <Menu label="More for this answer">
          <MenuItem onClick={() => navigation.openCase(answer.case_id, answer.variant)}>
            Open the case
          </MenuItem>
          {answer.is_failure && (
            <>
              <hr />
              {targets.map((to) => (
                <MenuItem
                  key={to}
                  blocked={blocked}
                  onClick={() => backend.act("modes.move", { item, to })}
                >
                  Move to “{to}”
                </MenuItem>
              ))}
              <MenuItem blocked={blocked} onClick={() => setNaming(true)}>
                Move to a new mode…
              </MenuItem>
            </>
          )}
        </Menu>
      </div>
      <div class="wb-text">{answer.output}</div>
      {answer.note && <div class="wb-soft wb-text">Note: {answer.note}</div>}
      {!answer.note && answer.graders && <div class="wb-soft wb-text">{answer.graders}</div>}
      {disagrees && answer.reason && <div class="wb-soft wb-text">Judge: {answer.reason}</div>}
      {isNaming && (
        <NameDialog
          title="Move to a new failure mode"
          verb="Move"
          initial=""
          request={(to) => ["modes.move", { item, to }]}
          onClose={() => setNaming(false)}
        />
      )}
    </li>
  );
}
