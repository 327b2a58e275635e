/** What an app's own code sends to its model. An edit of it becomes the variant's `override`. */

import { useState } from "preact/hooks";
import { HarmfulLines } from "../features/coverage/Coverage";
import { CoveredEditor } from "../features/coverage/CoveredEditor";
import { useView } from "../kernel/backend";
import { useTyped } from "../kernel/typed";
import { Menu, MenuItem } from "../kit/Popover";
import { CapturedSettings } from "./CapturedSettings";
import type { CapturedText, Prompt, Sent } from "./data";
import { Replacements } from "./Replacements";
import type { Trying } from "./trial";

export function Captured({ prompt, cases }: { prompt: Prompt; cases: Trying["cases"] }) {
  const { name } = prompt;
  const [caseId, setCaseId] = useState("");
  const sent = useView<Sent | null>("prompt.captured", { name, cases, case_id: caseId });
  if (sent?.name !== name) return null;
  const isOverridden = sent.changes.length > 0 || Boolean(prompt.fields.override);
  if ("model" in prompt.fields && !sent.is_seen && !isOverridden) return null; // it uses `ask`
  return (
    <section class="wb-captured" aria-label="What the app sends">
      <CapturedSettings prompt={prompt} params={sent.params} />
      {!sent.is_seen && (
        <div class="wb-card wb-soft" data-tone="wash">
          {sent.has_run
            ? "None of its model calls was captured, so there is no prompt to show."
            : "This app's prompts are in its code. A run will show them here, to edit and try."}
        </div>
      )}
      {sent.cases.length > 0 && <CasePicker sent={sent} onChoose={setCaseId} />}
      {sent.texts.map((text) => (
        <Text key={text.label} prompt={prompt} caseId={sent.case_id} captured={text} />
      ))}
      <HarmfulLines variant={name} isCaptured />
      {sent.is_seen && !sent.has_run && (
        <div class="wb-soft">
          These texts are from an earlier run. Run again to see any change to the code.
        </div>
      )}
      {isOverridden && <Replacements prompt={prompt} sent={sent} />}
    </section>
  );
}

function CasePicker({ sent, onChoose }: { sent: Sent; onChoose: (id: string) => void }) {
  const shown = sent.cases.find(([id]) => id === sent.case_id);
  return (
    <div class="wb-row">
      <Menu kind="picker" label="As sent for" value={shown?.[1]}>
        {sent.cases.map(([id, label]) => (
          <MenuItem key={id} checked={id === sent.case_id} onClick={() => onChoose(id)}>
            {label}
          </MenuItem>
        ))}
      </Menu>
      <span class="wb-soft">
        Some text differs by case. An edit to the shared text applies to every case.
      </span>
    </div>
  );
}

interface TextProps {
  prompt: Prompt;
  caseId: string;
  captured: CapturedText;
}

/** Each keystroke names the text that it edits, since a run may bring another case's meanwhile. */
function Text({ prompt, caseId, captured }: TextProps) {
  const { label, field, text, written } = captured;
  const kept = { text, written, case_id: caseId, started_from: prompt.started_from[field] };
  const args = { name: prompt.name, field, label };
  const typed = useTyped(kept, { action: "prompt.captured_text", args });
  const shown = typed.value.text === text ? kept : typed.value;
  return (
    <div>
      <div class="wb-captured-head">
        <div class="wb-label wb-grow wb-clip">{label}</div>
        <span class="wb-soft wb-place-in-code">{captured.place}</span>
      </div>
      <CoveredEditor
        variant={prompt.name}
        part={captured}
        label={label}
        value={shown.text}
        saved={captured.saved}
        problem={typed.refusal}
        onInput={(next) => typed.onInput({ ...shown, text: next })}
        onBlur={typed.onBlur}
      />
    </div>
  );
}
