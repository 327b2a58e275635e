/** The matrix in a report or a run's output, where a case opens over the page. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { CasePane } from "../case/CasePane";
import { GLYPHS, WORDS } from "../kit/status";
import { Filters, NoMatch } from "../results/Filters";
import { type Lines, useLines } from "../results/lines";
import { Matrix } from "../results/Matrix";
import { useNavigation } from "../shell/navigation";

export function Page() {
  const { isCaseOpen, cursor } = useNavigation();
  const lines = useLines();
  if (!lines) return null;
  const states = Object.keys(GLYPHS) as (keyof typeof GLYPHS)[];
  return (
    <div class="wb-results">
      <div class="wb-bar">
        <Filters lines={lines} />
      </div>
      <Matrix lines={lines} drawsAll={4000} />
      <NoMatch lines={lines} />
      <div class="wb-key wb-soft">
        {states.map((state) => (
          <span key={state}>{`${GLYPHS[state]} ${WORDS[state]}`}</span>
        ))}
      </div>
      {isCaseOpen.value && cursor.value && <OpenCase lines={lines} caseId={cursor.value.caseId} />}
    </div>
  );
}

function OpenCase({ lines, caseId }: { lines: Lines; caseId: string }) {
  const { isCaseOpen } = useNavigation();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (event: Event) => {
    if (event.target === dialog.current) isCaseOpen.value = false;
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Escape closes a dialog by itself
    <dialog
      ref={dialog}
      class="wb-dialog"
      data-size="large"
      aria-label="Case"
      onClose={close}
      onClick={close}
    >
      <CasePane lines={lines} caseId={caseId} />
    </dialog>
  );
}
