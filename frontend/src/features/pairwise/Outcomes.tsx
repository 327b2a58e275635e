/** A comparison's wins, ties and losses, with examples of each. */

import { type BandData, Stretch } from "../../analysis/Band";
import { useBackend } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Formatted } from "../../kit/Formatted";
import { counted } from "../../kit/words";
import { useNavigation } from "../../shell/navigation";

interface Example {
  case_id: string;
  title: string;
  reason: string;
  /** The baseline's, and then the candidate's. The judge's reason calls them A and B. */
  answers: string[];
}

/** The view `pair`, from `workbench/features/pairwise/screen.py`. */
export interface Comparison extends BandData {
  baseline: string;
  candidate: string;
  outcomes: { outcome: keyof typeof TONES; count: number; examples: Example[] }[];
}

const TONES = { win: "pass", tie: "pending", loss: "fail", error: "error" };
const GLYPHS = { win: "▲", tie: "=", loss: "▼", error: "!" };

export function Outcomes({ comparison, onLeave }: { comparison: Comparison; onLeave: () => void }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const { baseline, candidate } = comparison;
  const outcomes = comparison.outcomes.filter((each) => each.count || each.outcome !== "error");
  const total = outcomes.reduce((sum, { count }) => sum + count, 0);
  if (!total) return null;
  const names = {
    win: `${candidate} is better`,
    tie: "A tie",
    loss: `${baseline} is better`,
    error: "Not judged",
  };
  const showCases = async (outcome: keyof typeof TONES) => {
    const found = await backend.act<string[]>("pair.cases", { outcome });
    onLeave();
    if (found.ok) navigation.showCases(names[outcome], found.value);
  };
  const openCase = (caseId: string) => {
    onLeave();
    navigation.openCase(caseId, candidate);
  };
  return (
    <>
      <table class="wb-table" aria-label="Wins, ties and losses">
        <tbody>
          {outcomes.map(({ outcome, count }) => (
            <tr key={outcome}>
              <th scope="row">{`${GLYPHS[outcome]} ${names[outcome]}`}</th>
              <td class="wb-picture-column">
                <Stretch to={count / total} tone={TONES[outcome]} />
              </td>
              <td class="wb-unbroken">
                {count ? (
                  <Button kind="link" onClick={() => showCases(outcome)}>
                    Show {counted(count, "case")}
                  </Button>
                ) : (
                  "none"
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {outcomes.map(
        ({ outcome, examples }) =>
          examples.length > 0 && (
            <details key={outcome}>
              <summary>Examples: {names[outcome]}</summary>
              {examples.map(({ case_id, title, reason, answers }) => (
                <div key={case_id} class="wb-card wb-judged">
                  <div>
                    <Button kind="link" hint="Open this case" onClick={() => openCase(case_id)}>
                      “{title}”
                    </Button>
                  </div>
                  {[`A · ${baseline}`, `B · ${candidate}`].map((name, index) => (
                    <div key={name}>
                      <b>{name}</b>
                      <Formatted text={answers[index]} />
                    </div>
                  ))}
                  <div class="wb-soft">{reason}</div>
                </div>
              ))}
            </details>
          ),
      )}
    </>
  );
}
