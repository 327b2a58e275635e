/** The progress or the result of a race, a comparison or a search, in a line that stays. */

import "./band.css";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { readable } from "../kit/words";
import { useSession } from "../shell/session";

/** What the views of all three have in common. */
export interface BandData {
  headline: string;
  is_under_way: boolean;
  tone?: "pass" | "warning" | null;
  /** What has changed since, in a sentence. */
  outdated?: string;
  details: string[];
}

interface BandProps {
  title: string;
  /** The kind of the result, as the session keeps it. */
  kind: string;
  data: BandData;
  /** The tables and pictures that Details opens. */
  details: (close: () => void) => ComponentChildren;
  action?: ComponentChildren;
  /** Shown under the line. */
  children?: ComponentChildren;
}

const GLYPHS = { pass: "✓ ", warning: "! " };

export function Band({ title, kind, data, details, action, children }: BandProps) {
  const backend = useBackend();
  const progress = useSession()?.progress;
  const [showsDetails, setShowsDetails] = useState(false);
  const close = () => setShowsDetails(false);
  const tone = data.outdated ? undefined : (data.tone ?? undefined);
  const outdated = data.outdated && <b class="wb-outdated">! {data.outdated}</b>;
  return (
    <section class="wb-outcome" aria-label={title} data-tone={tone}>
      <div class="wb-outcome-line">
        <div class="wb-grow" aria-live={data.is_under_way ? "off" : "polite"}>
          <b class="wb-toned">
            {tone && GLYPHS[tone]}
            {title}
          </b>
          {readable(data.headline)} {outdated}
        </div>
        {data.is_under_way && (
          <progress aria-label="This step" value={progress?.done} max={progress?.total || 1} />
        )}
        {action}
        <Button kind="link" onClick={() => setShowsDetails(true)}>
          Details
        </Button>
        {!data.is_under_way && (
          <Button kind="link" onClick={() => backend.act("dismiss", { kind })}>
            Dismiss
          </Button>
        )}
      </div>
      {children}
      {showsDetails && (
        <Dialog title={title} onClose={close} actions={action || undefined}>
          <div>
            <b>{readable(data.headline)}</b> {outdated}
          </div>
          {details(close)}
          <div class="wb-outcome-details">
            {data.details.map((text) => (
              <div key={text}>{text}</div>
            ))}
          </div>
        </Dialog>
      )}
    </section>
  );
}

/** A bar that covers a stretch of its track. Both ends are shares, from 0 to 1. */
export function Stretch({ from = 0, to, tone }: { from?: number; to: number; tone?: string }) {
  const style = { marginLeft: `${100 * from}%`, width: `${100 * Math.max(0, to - from)}%` };
  return (
    <div class="wb-stretch" aria-hidden="true">
      <div data-fill={tone} style={style} />
    </div>
  );
}
