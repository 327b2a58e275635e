/** The middle pane: all that can be edited of the open variant. */

import { useLayoutEffect, useState } from "preact/hooks";
import { CheckCoverage, CoverageStatus, HarmfulLines } from "../features/coverage/Coverage";
import { ImproveAction, ImproveResult } from "../features/improve/Improve";
import { Button } from "../kit/Button";
import { About, Input } from "../kit/Field";
import { Badge } from "../kit/status";
import { counted } from "../kit/words";
import { Captured } from "./Captured";
import type { Prompt } from "./data";
import { Examples } from "./Examples";
import { FieldEditor, useText } from "./FieldEditor";
import { Pairs } from "./Pairs";
import { Section } from "./Section";
import { Settings } from "./Settings";
import { OutputSchema, Tools } from "./Tools";
import type { Trying } from "./trial";
import { VariantMenu } from "./VariantMenu";

interface FormProps {
  prompt: Prompt;
  /** Those that Try takes. */
  cases: Trying["cases"];
}

export function VariantForm({ prompt, cases }: FormProps) {
  const { name, title, kind } = prompt;
  const about = whereSaved(prompt);
  return (
    <section class="wb-variant" aria-label="The open variant">
      <div class="wb-variant-head">
        <h2 class="wb-title">{title}</h2>
        {prompt.is_baseline && <Badge>baseline</Badge>}
        <span class="wb-soft wb-grow wb-variant-about" title={about}>
          <span class="wb-clip">{about}</span>
          {kind === "edited" && (
            <span>
              {about && " · "}
              {counted(prompt.unsaved_lines, "unsaved line")}
            </span>
          )}
        </span>
        <CheckCoverage variant={name} />
        {kind !== "recorded" && <ImproveAction variant={name} />}
        <VariantMenu prompt={prompt} />
      </div>
      {kind === "recorded" ? (
        <div class="wb-variant-fields">
          <CoverageStatus variant={name} />
          <div class="wb-empty">{title} is recorded, so it has nothing to edit.</div>
        </div>
      ) : (
        <Fields prompt={prompt} cases={cases} />
      )}
    </section>
  );
}

function whereSaved({ kind, file, source }: Prompt): string {
  if (kind !== "new") return file;
  return source ? `unsaved, made from ${source}` : "unsaved";
}

function Fields({ prompt, cases }: FormProps) {
  const { name, fields, problems } = prompt;
  const [wantsOwn, setWantsOwn] = useState(false);
  // They must not go away while their last character is deleted.
  useLayoutEffect(() => {
    if (prompt.takes_prompt) setWantsOwn(true);
  }, [prompt.takes_prompt]);
  return (
    <div class="wb-variant-fields">
      <About problem={problems.name} />
      {prompt.axes && (
        <div class="wb-soft">
          This is the column for <b>{prompt.axes}</b>. An edit applies to each column of{" "}
          {prompt.title}.
        </div>
      )}
      <ImproveResult variant={name} />
      <CoverageStatus variant={name} />
      {"model" in fields && <Settings prompt={prompt} />}
      {"override" in fields && <Captured prompt={prompt} cases={cases} />}
      {"config" in fields && (
        <Section title="Config" prompt={prompt} field="config" hasForm={Boolean(prompt.config)}>
          <Pairs name={name} field="config" noun="setting" pairs={prompt.config ?? []} />
          <About problem={problems.config} />
        </Section>
      )}
      {prompt.takes_prompt || wantsOwn ? (
        <OwnPrompt prompt={prompt} />
      ) : (
        <div>
          <Button kind="link" onClick={() => setWantsOwn(true)}>
            + Change what the app is given
          </Button>
        </div>
      )}
      {"tools" in fields && <Tools prompt={prompt} />}
      {prompt.params && <OutputSchema prompt={prompt} />}
      <Extract prompt={prompt} />
    </div>
  );
}

function OwnPrompt({ prompt }: { prompt: Prompt }) {
  return (
    <>
      <div data-tall={!prompt.is_app || undefined}>
        <div class="wb-label">System</div>
        <FieldEditor prompt={prompt} field="system" label="System" isTemplate />
        <HarmfulLines variant={prompt.name} />
      </div>
      <div>
        <div class="wb-label">User</div>
        <FieldEditor prompt={prompt} field="user" label="User" isTemplate hint="{{ input }}" />
      </div>
      <Examples prompt={prompt} />
    </>
  );
}

function Extract({ prompt }: { prompt: Prompt }) {
  return (
    <Input
      label="Extract"
      code
      placeholder="The whole answer is graded"
      help="A regex that picks out the part to grade, such as Answer: (.*)"
      {...useText(prompt, "extract")}
    />
  );
}
