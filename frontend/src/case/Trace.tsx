import { Formatted } from "../kit/Formatted";
import { Badge } from "../kit/status";
import { partingStep } from "./compare";
import type { Step } from "./data";

/** The steps that led to an answer. The one at which it leaves `others` is marked. */
export function Trace({ steps, others }: { steps: Step[]; others: Step[] }) {
  const parting = partingStep(steps, others);
  return (
    <ol class="wb-trace" aria-label="Steps">
      {steps.map((step, index) => (
        <li key={index} style={{ marginLeft: `${12 * (step.depth ?? 0)}px` }}>
          <details data-differs={step === parting || undefined}>
            <summary title={step.title}>
              <Badge tone={step.failed ? "error" : undefined}>
                {step.failed ? `! ${step.kind}` : step.kind}
              </Badge>
              <span class={step.kind === "tool" ? "wb-step wb-code" : "wb-step"}>{step.title}</span>
              {step === parting && <Badge tone="best">differs</Badge>}
              {step.time && <small class="wb-soft">{step.time}</small>}
            </summary>
            <Sections texts={step.details ?? []} />
          </details>
        </li>
      ))}
    </ol>
  );
}

/** Texts under their headings. */
export function Sections({ texts, raw }: { texts: [string, string][]; raw?: boolean }) {
  return (
    <div class="wb-sections">
      {texts.map(([heading, text], index) => (
        <div key={index}>
          <div class="wb-label">{heading}</div>
          {raw ? <div class="wb-text wb-code">{text}</div> : <Formatted text={text} />}
        </div>
      ))}
    </div>
  );
}
