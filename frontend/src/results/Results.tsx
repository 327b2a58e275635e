/** The place Results: the verdict, the pickers, the matrix and the open case. */

import { useLayoutEffect } from "preact/hooks";
import { CasePane } from "../case/CasePane";
import { Reading } from "../features/analyze/Reading";
import { Verdict } from "../features/gate/Verdict";
import { PairAction, PairResult } from "../features/pairwise/Pair";
import { RaceAction, RaceResult } from "../features/race/Race";
import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Split } from "../kit/Split";
import { useNavigation } from "../shell/navigation";
import { Export } from "./Export";
import { Filters, NoMatch } from "./Filters";
import { useLines } from "./lines";
import { Matrix } from "./Matrix";
import { Pickers } from "./Pickers";

export function Results() {
  const { isReading } = useNavigation();
  const opensOnReading = useView<boolean | null>("reading.is_first");
  useLayoutEffect(() => {
    if (opensOnReading !== undefined) isReading.value ??= Boolean(opensOnReading);
  }, [opensOnReading]);
  if (isReading.value) return <Reading />;
  return <AllResults isKnown={isReading.value !== null} canRead={Boolean(opensOnReading)} />;
}

/** It asks for its rows before it `isKnown` to be wanted, so that the first paint does not wait. */
function AllResults({ isKnown, canRead }: { isKnown: boolean; canRead: boolean }) {
  const navigation = useNavigation();
  const { isCaseOpen, cursor, sideBySide } = navigation;
  const lines = useLines();
  if (!lines || !isKnown) return null;
  const caseId = cursor.value?.caseId;
  const isOpen = isCaseOpen.value && caseId !== undefined && lines.table.rows.ids.includes(caseId);
  return (
    <>
      <Verdict />
      <div class="wb-bar">
        <Pickers />
        <Filters lines={lines} />
        <span class="wb-grow" />
        {canRead && <Button onClick={() => navigation.read()}>Read the next</Button>}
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
