/** What the open grader makes of the stored answers. It follows the typing. */

import { useView } from "../kernel/backend";
import { Scroll } from "../kit/Dialog";
import { Formatted } from "../kit/Formatted";
import { Badge, type Status, StatusBadge, WORDS } from "../kit/status";
import { counted } from "../kit/words";
import { useNavigation } from "../shell/navigation";

interface Counts {
  name: string;
  label: string;
  passed: number;
  failed: number;
  errors: number;
  /** How many pass that the saved grader does not pass, and the other way round. */
  gained: number;
  lost: number;
}

interface Sample {
  case_id: string;
  title: string;
  variant: string;
  answer: string;
  status: Status;
  reason: string;
  /** The saved grader's verdict, if that differs. */
  was: Status | null;
}

interface Verdicts {
  variants: Counts[];
  is_compared: boolean;
  waiting: string;
  samples: Sample[];
}

export function Preview({ graderKey }: { graderKey: string }) {
  const preview = useView<Verdicts | { note: string }>("graders.preview", { key: graderKey });
  if (!preview) return null;
  return (
    <section class="wb-grader" aria-label="Preview">
      {"note" in preview ? (
        <div class="wb-empty">{preview.note}</div>
      ) : (
        <Scroll>
          <Headline verdicts={preview} />
          {preview.samples.length > 0 && (
            <>
              <Rates variants={preview.variants} />
              <div>
                <div class="wb-label">Some answers, failures first</div>
                {preview.samples.map((sample, index) => (
                  <SampleAnswer key={index} sample={sample} variants={preview.variants} />
                ))}
              </div>
            </>
          )}
        </Scroll>
      )}
    </section>
  );
}

function Headline({ verdicts }: { verdicts: Verdicts }) {
  const { variants, is_compared, waiting, samples } = verdicts;
  const sum = (name: Exclude<keyof Counts, "name" | "label">) =>
    variants.reduce((total, counts) => total + counts[name], 0);
  const graded = sum("passed") + sum("failed") + sum("errors");
  const changes = [];
  if (sum("gained")) changes.push(`passes ${counted(sum("gained"), "answer")} that did not pass`);
  if (sum("lost")) changes.push(`no longer passes ${counted(sum("lost"), "answer")}`);
  return (
    <div class="wb-preview-head" role="status">
      <h2 class="wb-title">
        {samples.length
          ? `It passes ${sum("passed").toLocaleString("en")} of ${counted(graded, "stored answer")}.`
          : "Not graded yet"}
      </h2>
      {is_compared && (
        <div>{`Your edit ${changes.join(", and ") || "passes the same answers"}.`}</div>
      )}
      {waiting && <div class="wb-soft">{waiting}</div>}
    </div>
  );
}

function Rates({ variants }: { variants: Counts[] }) {
  return (
    <table class="wb-table wb-grader-rates" aria-label="Passes by variant">
      <tbody>
        {variants.map(({ name, label, passed, failed, errors, gained, lost }) => {
          const graded = passed + failed + errors;
          return (
            <tr key={name}>
              <th scope="row">{label}</th>
              <td class="wb-grader-bar">
                <div>
                  <i style={{ width: `${graded && (100 * passed) / graded}%` }} />
                </div>
              </td>
              <td>
                {graded
                  ? `${passed.toLocaleString("en")} of ${graded.toLocaleString("en")}`
                  : "not run"}
              </td>
              <td>
                {gained > 0 && <Badge tone="fixed">{`▲ ${gained}`}</Badge>}{" "}
                {lost > 0 && <Badge tone="regressed">{`▼ ${lost}`}</Badge>}{" "}
                {errors > 0 && <Badge tone="error">{`! ${counted(errors, "error")}`}</Badge>}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function SampleAnswer({ sample, variants }: { sample: Sample; variants: Counts[] }) {
  const navigation = useNavigation();
  const { title, variant, answer, status, reason, was } = sample;
  const label = variants.find(({ name }) => name === variant)?.label;
  return (
    <article class="wb-sample">
      <div class="wb-sample-head">
        <StatusBadge state={status} />
        {was && <Badge>{`was ${WORDS[was]}`}</Badge>}
        <button
          type="button"
          class="wb-clip"
          title="Open it in Results"
          onClick={() => navigation.openCase(sample.case_id, variant)}
        >
          {title || "No input"}
        </button>
        <span class="wb-soft wb-clip" title={label}>
          {label}
        </span>
      </div>
      <div class="wb-sample-answer">
        {answer ? <Formatted text={answer} /> : <span class="wb-soft">The answer is empty.</span>}
      </div>
      {reason && (
        <div class="wb-help wb-toned" data-tone={status === "pass" ? undefined : status}>
          {reason}
        </div>
      )}
    </article>
  );
}
