import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

const LEAST = 10; // percent of the width, for either pane
const STEP = 4;
const remembered = new Map<string, number>(); // so that a width outlasts a visit to another place

interface SplitProps {
  /** Names the divider, as in "Resize the matrix". */
  label: string;
  /** The left pane's first width, in percent. */
  initial: number;
  left: ComponentChildren;
  /** With none, the left pane takes the whole width. */
  right?: ComponentChildren;
}

/** Two panes side by side, with a divider that a pointer or the arrow keys can move. */
export function Split({ label, initial, left, right }: SplitProps) {
  const root = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState(remembered.get(label));
  const share = chosen ?? initial;
  const resize = (percent: number) => {
    const within = Math.max(LEAST, Math.min(100 - LEAST, percent));
    remembered.set(label, within);
    setChosen(within);
  };
  const drag = (event: PointerEvent) => {
    const box = root.current?.getBoundingClientRect();
    if (!box || !(event.target as Element).hasPointerCapture(event.pointerId)) return;
    resize((100 * (event.clientX - box.left)) / box.width);
  };
  const step = (event: KeyboardEvent) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction) resize(share + direction * STEP);
  };
  return (
    <div class="wb-split" ref={root}>
      <div class="wb-pane" style={{ flex: right ? `0 0 ${share}%` : undefined }}>
        {left}
      </div>
      {right && (
        <div
          class="wb-divider"
          role="separator"
          tabIndex={0}
          aria-label={label}
          aria-orientation="vertical"
          aria-valuenow={Math.round(share)}
          onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
          onPointerMove={drag}
          onKeyDown={step}
        />
      )}
      {right && <div class="wb-pane">{right}</div>}
    </div>
  );
}
