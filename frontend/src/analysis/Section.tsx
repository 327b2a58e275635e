/** A section of Analysis: its answer in a sentence, and then its charts and tables. */

import type { ComponentChildren } from "preact";
import { Scroll } from "../kit/Dialog";
import { readable } from "../kit/words";
import { Chart } from "./Chart";
import type { SectionData } from "./data";
import { Sheet } from "./Sheet";

interface SectionProps {
  section: SectionData;
  onPick?: (link: string) => unknown;
  /** Shown beside the answer. */
  action?: ComponentChildren;
  /** Shown under it. */
  children?: ComponentChildren;
}

export function Section({ section, onPick, action, children }: SectionProps) {
  const { answer, notes, details, blocks } = section;
  return (
    <Scroll>
      <div class="wb-row">
        <div class="wb-grow">
          <h2 class="wb-title">{readable(answer)}</h2>
          {notes.length > 0 && <div class="wb-soft wb-text">{readable(notes.join(" "))}</div>}
          {details.length > 0 && (
            <details class="wb-statistics">
              <summary>How sure is that?</summary>
              {details.map((text) => (
                <div key={text}>{text}</div>
              ))}
            </details>
          )}
        </div>
        {action}
      </div>
      {children}
      <div class="wb-blocks">
        {blocks.map((block) =>
          block.kind === "chart" ? (
            <Chart key={`chart ${block.title}`} chart={block} onPick={onPick} />
          ) : (
            <Sheet key={block.title} sheet={block} onPick={onPick} />
          ),
        )}
      </div>
    </Scroll>
  );
}
