/** What a search proposes, and the steps by which it got there. */

import { Stretch } from "../../analysis/Band";

export interface Edit {
  part: string;
  old: string;
  new: string;
}

export interface Step {
  reason: string;
  fixed: number;
  broken: number;
  /** In points of the pass rate. */
  gain: number;
}

export function Proposal({ edits }: { edits: Edit[] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section class="wb-proposal wb-code wb-text" aria-label="The proposal" tabIndex={0}>
      {edits.map((edit, index) => (
        <div key={index}>
          <span class="wb-soft">{edit.part}</span>
          {edit.old && <div data-tone="fail">− {edit.old}</div>}
          {edit.new && <div data-tone="pass">+ {edit.new}</div>}
        </div>
      ))}
    </section>
  );
}

/** A table of the steps. Each one's bar starts where the one before it ended. */
export function Steps({ steps }: { steps: Step[] }) {
  if (!steps.length) return <div class="wb-soft">No edit improved the prompt.</div>;
  const gainOf = (count: number) => steps.slice(0, count).reduce((sum, { gain }) => sum + gain, 0);
  const total = gainOf(steps.length) || 1;
  return (
    <table class="wb-table" aria-label="Steps">
      <thead>
        <tr>
          <th>Step</th>
          <th>Fixed</th>
          <th>Broken</th>
          <th class="wb-picture-column">Gain on the dev cases</th>
          <th>Points</th>
        </tr>
      </thead>
      <tbody>
        {steps.map(({ reason, fixed, broken, gain }, index) => (
          <tr key={index}>
            <th scope="row">{`${index + 1}. ${reason}`}</th>
            <td class="wb-unbroken">▲ {fixed}</td>
            <td class="wb-unbroken">▼ {broken}</td>
            <td>
              <Stretch from={gainOf(index) / total} to={gainOf(index + 1) / total} tone="pass" />
            </td>
            <td>{gain > 0 ? `+${gain}` : gain}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
