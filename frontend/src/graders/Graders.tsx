/** The place Graders: the list, the open grader or the judge, and a preview. */

import "./graders.css";
import { useRef, useState } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Split } from "../kit/Split";
import { type Navigation, useNavigation } from "../shell/navigation";
import type { GraderList, Judge } from "./data";
import { GraderForm } from "./GraderForm";
import { JudgeForm } from "./JudgeForm";
import { Preview } from "./Preview";
import { JUDGE, Sidebar } from "./Sidebar";
import { TypePicker } from "./TypePicker";

const lastOpened = new WeakMap<Navigation, string>();

export function Graders() {
  const navigation = useNavigation();
  const list = useView<GraderList>("graders.list");
  const judge = useView<Judge>("judge");
  const [chosen, setChosen] = useState(lastOpened.get(navigation) ?? "");
  const [isPicking, setPicking] = useState(false);
  const [added, setAdded] = useState("");
  const position = useRef(0);
  if (!list || !judge) return null;

  // Saving an edit changes a grader's key, and leaves its position.
  const keys = list.graders.map(({ key }) => key);
  if (keys.includes(chosen)) position.current = keys.indexOf(chosen);
  const key: string | undefined = keys[Math.min(position.current, keys.length - 1)];
  const open = (next: string) => {
    lastOpened.set(navigation, next);
    setChosen(next);
    setAdded("");
  };
  const openAdded = (next: string) => {
    open(next);
    setAdded(next);
  };
  let main = (
    <div class="wb-empty">
      This suite has no grader. A grader decides whether an answer passes. Add one on the left.
    </div>
  );
  if (chosen === JUDGE) main = <JudgeForm judge={judge} />;
  else if (key) {
    main = (
      <Split
        label="Resize the grader"
        initial={48}
        left={
          <GraderForm
            graderKey={key}
            judge={judge.name}
            added={added}
            onOpenJudge={() => open(JUDGE)}
          />
        }
        right={<Preview graderKey={key} />}
      />
    );
  }
  return (
    <>
      <Split
        label="Resize the list of graders"
        initial={19}
        left={
          <Sidebar
            list={list}
            judge={judge}
            current={chosen === JUDGE ? JUDGE : key}
            onOpen={open}
            onAdd={() => setPicking(true)}
          />
        }
        right={main}
      />
      {isPicking && <TypePicker onAdded={openAdded} onClose={() => setPicking(false)} />}
    </>
  );
}
