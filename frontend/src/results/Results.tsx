/** The place Results: the verdict, the pickers, the matrix and the open case. */

import { CasePane } from "../case/CasePane";
import { Verdict } from "../features/gate/Verdict";
import { PairAction, PairResult } from "../features/pairwise/Pair";
import { RaceAction, RaceResult } from "../features/race/Race";
import { Split } from "../kit/Split";
import { useNavigation } from "../shell/navigation";
import { Export } from "./Export";
import { Filters, NoMatch } from "./Filters";
import { useLines } from "./lines";
import { Matrix } from "./Matrix";
import { Pickers } from "./Pickers";

export function Results() {
  const { isCaseOpen, cursor, sideBySide } = useNavigation();
  const lines = useLines();
  if (!lines) return null;
  const caseId = cursor.value?.caseId;
  const isOpen = isCaseOpen.value && caseId !== undefined && lines.table.rows.ids.includes(caseId);
  return (
    <>
      <Verdict />
      <div class="wb-bar">
        <Pickers />
        <Filters lines={lines} />
        <span class="wb-grow" />
        <RaceAction />
        <PairAction />
        <Export />
      </div>
      <RaceResult />
      <PairResult />
      <Split
        label="Resize the matrix"
        initial={sideBySide.value.length > 2 ? 30 : 44}
        left={
          <>
            <Matrix lines={lines} drawsAll={600} />
            <NoMatch lines={lines} />
          </>
        }
        right={isOpen && <CasePane lines={lines} caseId={caseId} isLive />}
      />
    </>
  );
}
