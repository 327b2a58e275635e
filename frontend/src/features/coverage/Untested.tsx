/** The sentence under an editor about its untested lines, with the offer to draft cases. */

import { useState } from "preact/hooks";
import { StartDialog } from "../../analysis/StartDialog";
import { useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { About, Checkbox } from "../../kit/Field";

interface Named {
  /** It is asked of only a few, since that takes time in a long prompt. */
  name: () => string;
  text: string;
}

const MOST_NAMED = 4;

interface Lines {
  variant: string;
  lines: Named[];
}

export function Untested({ variant, lines, isCurrent }: Lines & { isCurrent: boolean }) {
  const [isOpen, setOpen] = useState(false);
  if (!lines.length) return null;
  const named = lines.length > MOST_NAMED + 1 ? MOST_NAMED : lines.length;
  const names = lines.slice(0, named).map(({ name }) => name());
  if (named < lines.length) names.push(`one of ${lines.length - named} others`);
  const last = names.pop();
  const any = names.length ? `${names.join(", ")} or ${last}` : last;
  const lead = isCurrent ? "No case would notice" : "Before your edit, no case would have noticed";
  return (
    <div class="wb-coverage-note">
      <span class="wb-soft">
        {lead} if {any} were deleted.{" "}
        {lines.length > 1 &&
          "Each was left out on its own, so removing several could still break a case. "}
      </span>
      <Button kind="link" onClick={() => setOpen(true)}>
        Draft cases for {lines.length > 1 ? "them" : "it"}
      </Button>
      {isOpen && <DraftDialog variant={variant} lines={lines} onClose={() => setOpen(false)} />}
    </div>
  );
}

function DraftDialog({ variant, lines, onClose }: Lines & { onClose: () => void }) {
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const texts = [...new Set(lines.map(({ text }) => text))];
  const args = { variant, lines: texts.filter((text) => !leftOut.includes(text)) };
  const plan = useView<{ about: string; obstacle: string; price: string }>("drafts.plan", args);
  const tick = (text: string, isOn: boolean) =>
    setLeftOut(isOn ? leftOut.filter((each) => each !== text) : [...leftOut, text]);
  return (
    <StartDialog
      title="Draft cases"
      about={plan?.about}
      verb="Draft"
      price={plan?.price}
      action="drafts.start"
      args={args}
      blocked={
        plan
          ? plan.obstacle || (!args.lines.length && "Tick a line.")
          : "The cost is being estimated."
      }
      onClose={onClose}
    >
      {texts.map((text) => (
        <Checkbox key={text} checked={!leftOut.includes(text)} onChange={(on) => tick(text, on)}>
          {text}
        </Checkbox>
      ))}
      <About problem={plan?.obstacle} />
    </StartDialog>
  );
}
