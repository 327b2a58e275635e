/** The strip under the header: the gate's verdict or, until it is checked, the best variant. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../../kernel/backend";
import { Button } from "../../kit/Button";
import { Dialog } from "../../kit/Dialog";
import { Checkbox, Select } from "../../kit/Field";
import { Html } from "../../kit/Html";
import { GLYPHS } from "../../kit/status";
import { readable } from "../../kit/words";
import { useNavigation } from "../../shell/navigation";
import { useSession } from "../../shell/session";

/** The view `verdict`, from `workbench/features/gate/screen.py`. */
interface VerdictData {
  /** Null until the gate has been checked on what is shown. */
  verdict: "pass" | "blocked" | "inconclusive" | null;
  title: string;
  sentence: string;
  /** What the verdict leaves out, and why cells have no result. */
  caveats: string[];
  has_errors: boolean;
  details: string[];
  details_html: string;
  can_compare: boolean;
  price: string;
  candidate: string;
  candidates: [string, string][];
  strict: boolean;
}

const TONES = { pass: "pass", blocked: "fail", inconclusive: "error" } as const;
const ABOUT_THE_GATE =
  "If a case went from pass to fail, the gate samples it again, to tell a real regression from noise. It also runs the holdout cases. If the pass rates are close, it can cost more than the price shown.";

export function Verdict() {
  const backend = useBackend();
  const { isCaseOpen } = useNavigation();
  const session = useSession();
  const data = useView<VerdictData>("verdict");
  const [showsDetails, setShowsDetails] = useState(false);
  if (!data || !session) return null;
  const tone = data.verdict ? TONES[data.verdict] : undefined;
  const title = readable(data.title);
  const check = () => {
    setShowsDetails(false);
    return backend.act("gate.check");
  };
  const checkButton = (isPrimary: boolean) => (
    <Button
      kind={isPrimary ? "primary" : "plain"}
      hint={ABOUT_THE_GATE}
      blocked={session.blocked}
      onClick={check}
    >
      {`Check the gate ${data.price}`.trim()}
    </Button>
  );
  return (
    <section
      class="wb-verdict"
      aria-label="Verdict"
      data-verdict={data.verdict ?? undefined}
      data-tone={tone ?? (data.has_errors ? "error" : undefined)}
    >
      <div class="wb-grow" aria-live={session.activity ? "off" : "polite"}>
        <b class="wb-toned">{tone ? `${GLYPHS[tone]} ${title}` : title}</b>
        {readable(data.sentence)}
        {data.caveats.map((text) => (
          <div key={text} class="wb-caveat" title={text}>
            {readable(text)}
          </div>
        ))}
      </div>
      {data.can_compare && !data.verdict && checkButton(!session.calls && !isCaseOpen.value)}
      <Button onClick={() => setShowsDetails(true)}>Details</Button>
      {showsDetails && (
        <Dialog
          title="Details"
          onClose={() => setShowsDetails(false)}
          actions={data.can_compare && checkButton(true)}
        >
          <Html html={data.details_html} />
          {data.details.map((text) => (
            <div key={text}>{readable(text)}</div>
          ))}
          {data.can_compare && (
            <GateOptions data={data} blocked={session.activity && session.blocked} />
          )}
        </Dialog>
      )}
    </section>
  );
}

function GateOptions({ data, blocked }: { data: VerdictData; blocked: string }) {
  const backend = useBackend();
  return (
    <div class="wb-card wb-stack" data-tone="wash">
      <div>{ABOUT_THE_GATE}</div>
      <Select
        label="Candidate"
        value={data.candidate}
        options={data.candidates}
        blocked={blocked}
        onChange={(name) => backend.act("gate.candidate", { name })}
      />
      <Checkbox
        checked={data.strict}
        blocked={blocked}
        onChange={(on) => backend.act("gate.strict", { on })}
      >
        Strict: count every flip as a break, without asking again
      </Checkbox>
    </div>
  );
}
