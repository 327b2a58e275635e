/** The suite's weaknesses, one click away. */

import "./lint.css";
import { useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Popover, useClose } from "../../kit/Popover";
import { counted } from "../../kit/words";
import { useSession } from "../../shell/session";

/** The view `lint` is a list of these, from `workbench/features/lint/screen.py`. */
interface Finding {
  rule: string;
  text: string;
  ids: string[];
}

interface SuggestionsProps {
  /** Shows the cases that a finding is about. */
  onShow: (ids: string[]) => void;
}

export function Suggestions({ onShow }: SuggestionsProps) {
  const findings = useView<Finding[] | null>("lint", { is_open: false });
  if (!useSession()?.features.includes("lint")) return null;
  return (
    <Popover kind="link" label={findings ? counted(findings.length, "suggestion") : "Suggestions"}>
      <div class="wb-suggestions">
        <Findings onShow={onShow} />
      </div>
    </Popover>
  );
}

function Findings({ onShow }: SuggestionsProps) {
  const close = useClose();
  const findings = useView<Finding[]>("lint", { is_open: true });
  if (!findings) return <div class="wb-soft">Checking the suite…</div>;
  if (!findings.length) return <div>✓ No weakness was found in this suite.</div>;
  return (
    <ul class="wb-findings">
      {findings.map(({ rule, text, ids }, index) => (
        <li key={index} title={`The rule ${rule}`}>
          <div>{text}</div>
          {ids.length > 0 && (
            <Button
              kind="link"
              onClick={() => {
                close();
                onShow(ids);
              }}
            >
              {`Show ${counted(ids.length, "case")}`}
            </Button>
          )}
        </li>
      ))}
    </ul>
  );
}
