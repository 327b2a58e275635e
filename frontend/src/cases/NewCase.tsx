/** The form of a new case, which can be tried on every variant before it is added. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { AnswerCard } from "../case/AnswerCard";
import type { Answer } from "../case/data";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Scroll } from "../kit/Dialog";
import { About } from "../kit/Field";
import { counted } from "../kit/words";
import { useSession } from "../shell/session";
import { Fields } from "./Fields";
import { focusTable, useCasesState } from "./state";

/** The view `cases.new`, from `workbench/ui/new_cases.py`. */
interface Form {
  texts: Record<string, string>;
  is_empty: boolean;
  /** How many can answer it. */
  variants: number;
  price: string;
  answers: Answer[];
}

export function NewCase() {
  const backend = useBackend();
  const session = useSession();
  const state = useCasesState();
  const form = useView<Form>("cases.new");
  const pane = useRef<HTMLElement>(null);
  const [problem, setProblem] = useState("");
  const [added, setAdded] = useState(0);
  useLayoutEffect(() => pane.current?.querySelector("textarea")?.focus(), [Boolean(form), added]);
  if (!form) return null;

  const attempt = async (action: string) => {
    const outcome = await backend.attempt(action);
    setProblem(outcome.ok ? "" : outcome.problem);
    return outcome.ok;
  };
  const add = async () => {
    if (!(await attempt("cases.add_new"))) return;
    state.showAdded("Added 1 case.");
    setAdded(added + 1);
  };
  const close = () => {
    focusTable();
    state.isAdding.value = false;
  };
  const cannotTry = form.variants
    ? session?.blocked
    : "Recorded variants cannot answer a new input.";
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) attempt("cases.try_new");
    else return;
    event.preventDefault();
  };
  return (
    <section
      ref={pane}
      class="wb-case-form"
      aria-label="New case"
      onKeyDown={onKeyDown}
      onInput={() => setProblem("")}
    >
      <div class="wb-case-form-head">
        <h2 class="wb-title wb-grow">New case</h2>
        <Button kind="icon" label="Close the new case" onClick={close}>
          ✕
        </Button>
      </div>
      <Scroll>
        <Fields
          key={added}
          texts={form.texts}
          targetOf={(field) => ({ action: "cases.type_new", args: { field } })}
        />
        <div class="wb-row">
          <Button kind={session?.calls || form.is_empty ? "plain" : "primary"} onClick={add}>
            Add the case
          </Button>
          <Button blocked={cannotTry} hint="Ctrl+Enter" onClick={() => attempt("cases.try_new")}>
            {`Try on ${counted(form.variants, "variant")} · ${form.price}`}
          </Button>
        </div>
        <About
          problem={problem}
          help={session?.activity === "try" ? "Waiting for the answers…" : ""}
        />
        <div class="wb-tried">
          {form.answers.map((answer) => (
            <AnswerCard key={answer.variant} answer={answer} other={form.answers[0]} />
          ))}
        </div>
      </Scroll>
    </section>
  );
}
