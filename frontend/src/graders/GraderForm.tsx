/** The open grader: its few main options, and the rest behind "More options". */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Scroll } from "../kit/Dialog";
import { About } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import { Badge } from "../kit/status";
import type { Grader, Option } from "./data";
import { OptionField } from "./OptionField";

interface GraderFormProps {
  graderKey: string;
  /** The name of the suite's judge. */
  judge: string;
  /** The key of a grader that was just added, whose first field gets the focus. */
  added: string;
  onOpenJudge: () => void;
}

export function GraderForm({ graderKey, judge, added, onOpenJudge }: GraderFormProps) {
  const backend = useBackend();
  const grader = useView<Grader | null>("graders.one", { key: graderKey });
  const [showsMore, setShowsMore] = useState(false);
  const more = grader?.options.filter(({ is_main }) => !is_main) ?? [];
  const hidesProblem = more.some(({ problem }) => problem);
  useLayoutEffect(() => {
    if (hidesProblem) setShowsMore(true);
  }, [hidesProblem, grader?.key]);
  const form = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (grader?.key !== added) return;
    const first = ".wb-options :is(input, textarea, select), summary";
    form.current?.querySelector<HTMLElement>(first)?.focus();
  }, [added, grader?.key]);
  if (!grader) return null;

  const { key } = grader;
  const fields = (options: Option[]) => (
    <div class="wb-options">
      {options.map((option) => (
        <OptionField key={option.name} graderKey={key} option={option} />
      ))}
    </div>
  );
  const set = more.filter(({ is_set }) => is_set).length;
  return (
    <section ref={form} class="wb-grader" aria-label="The open grader">
      <div class="wb-grader-head">
        <h2 class="wb-title wb-clip">{grader.label}</h2>
        {grader.is_new && <Badge tone="pass">+ new</Badge>}
        {grader.is_edited && !grader.is_new && <Badge tone="best">• edited</Badge>}
        {grader.is_off && <Badge>off in Results</Badge>}
        <span class="wb-grow" />
        <Menu label="More for this grader">
          <MenuItem
            blocked={
              (grader.is_new || !grader.is_edited) && "It does not differ from a saved grader."
            }
            onClick={() => backend.act("discard", { part: "graders", key })}
          >
            Discard its edits
          </MenuItem>
          <MenuItem onClick={() => backend.act("graders.remove", { key })}>
            Remove this grader
          </MenuItem>
        </Menu>
      </div>
      <Scroll>
        <div class="wb-soft">
          <b>{grader.title}.</b> {grader.sentence}
        </div>
        {grader.needs_judge && (
          <div class="wb-card wb-row wb-grader-note" data-tone="warning" role="alert">
            <span class="wb-grow">! This grader needs a judge, and the suite has none.</span>
            <Button onClick={onOpenJudge}>Set the judge</Button>
          </div>
        )}
        {fields(grader.options.filter(({ is_main }) => is_main))}
        <About problem={grader.problem} />
        {grader.asks_judge && (
          <div class="wb-row">
            <span class="wb-soft">{`It asks the suite's judge, ${judge}.`}</span>
            <Button kind="link" onClick={onOpenJudge}>
              Change the judge
            </Button>
          </div>
        )}
        <details
          class="wb-more-options"
          open={showsMore}
          onToggle={(event) => setShowsMore(event.currentTarget.open)}
        >
          <summary>
            More options
            {set > 0 && <span class="wb-soft">{` · ${set} set`}</span>}
          </summary>
          {fields(more)}
        </details>
      </Scroll>
    </section>
  );
}
