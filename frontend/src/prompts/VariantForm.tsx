/** The middle pane: all that can be edited of the open variant. */

import { ImproveAction, ImproveResult } from "../features/improve/Improve";
import { About, Input } from "../kit/Field";
import { Badge } from "../kit/status";
import { counted } from "../kit/words";
import type { Prompt } from "./data";
import { Examples } from "./Examples";
import { FieldEditor, useText } from "./FieldEditor";
import { Pairs } from "./Pairs";
import { Section } from "./Section";
import { Settings } from "./Settings";
import { OutputSchema, Tools } from "./Tools";
import { VariantMenu } from "./VariantMenu";

export function VariantForm({ prompt }: { prompt: Prompt }) {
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
        {kind !== "recorded" && <ImproveAction variant={name} />}
        <VariantMenu prompt={prompt} />
      </div>
      {kind === "recorded" ? (
        <div class="wb-empty">{title} is recorded, so it has nothing to edit.</div>
      ) : (
        <Fields prompt={prompt} />
      )}
    </section>
  );
}

function whereSaved({ kind, file, source }: Prompt): string {
  if (kind !== "new") return file;
  return source ? `unsaved, made from ${source}` : "unsaved";
}

function Fields({ prompt }: { prompt: Prompt }) {
  const { name, fields, problems } = prompt;
  return (
    <div class="wb-variant-fields">
      <About problem={problems.name} />
      {prompt.axes && (
        <div class="wb-soft">
          This is the column for <b>{prompt.axes}</b>. An edit goes to each column of {prompt.title}
          .
        </div>
      )}
      <ImproveResult variant={name} />
      {"model" in fields && <Settings prompt={prompt} />}
      {"config" in fields && (
        <Section title="Config" prompt={prompt} field="config" hasForm={Boolean(prompt.config)}>
          <Pairs name={name} field="config" noun="setting" pairs={prompt.config ?? []} />
          <About problem={problems.config} />
        </Section>
      )}
      <div data-tall={!prompt.is_app || undefined}>
        <div class="wb-label">System</div>
        <FieldEditor prompt={prompt} field="system" label="System" isTemplate />
      </div>
      <div>
        <div class="wb-label">User</div>
        <FieldEditor prompt={prompt} field="user" label="User" isTemplate hint="{{ input }}" />
      </div>
      <Examples prompt={prompt} />
      {"tools" in fields && <Tools prompt={prompt} />}
      {prompt.params && <OutputSchema prompt={prompt} />}
      <Extract prompt={prompt} />
    </div>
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
