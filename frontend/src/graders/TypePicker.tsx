/** The types of grader that can be added, in groups, each with what it does. */

import { useState } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Dialog } from "../kit/Dialog";
import { Search } from "../kit/Field";

/** The view `graders.types` is a list of these. */
interface Group {
  name: string;
  types: { kind: string; title: string; sentence: string; problem: string }[];
}

interface TypePickerProps {
  onAdded: (key: string) => void;
  onClose: () => void;
}

export function TypePicker({ onAdded, onClose }: TypePickerProps) {
  const backend = useBackend();
  const groups = useView<Group[]>("graders.types");
  const [words, setWords] = useState("");
  const add = async (kind: string) => {
    onClose();
    const outcome = await backend.act<string>("graders.add", { kind });
    if (outcome.ok) onAdded(outcome.value);
  };
  const has = (text: string) => text.toLowerCase().includes(words.trim().toLowerCase());
  const found = groups
    ?.map(({ name, types }) => ({
      name,
      types: types.filter(({ kind, title, sentence }) =>
        has(`${name} ${kind} ${title} ${sentence}`),
      ),
    }))
    .filter(({ types }) => types.length);
  return (
    <Dialog title="Add a grader" size="large" onClose={onClose}>
      <div class="wb-row">
        <Search label="Search graders" value={words} onInput={setWords} />
      </div>
      {found?.length === 0 && <div class="wb-empty">No grader matches.</div>}
      <div class="wb-grader-types">
        {found?.map(({ name, types }) => (
          <section key={name} aria-label={name}>
            <h3 class="wb-label">{name}</h3>
            {types.map(({ kind, title, sentence, problem }) => (
              <button
                key={kind}
                type="button"
                class="wb-item"
                aria-disabled={Boolean(problem)}
                onClick={() => problem || add(kind)}
              >
                <b>{title}</b> <small>{problem || sentence}</small>
              </button>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
