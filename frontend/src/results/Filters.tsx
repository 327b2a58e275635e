/** The controls that narrow the matrix. They run nothing, so a report has them too. */

import type { ComponentChildren } from "preact";
import { Button } from "../kit/Button";
import { Checkbox, Search } from "../kit/Field";
import { Popover, useClose } from "../kit/Popover";
import { counted } from "../kit/words";
import { useNavigation } from "../shell/navigation";
import type { Lines } from "./lines";

/** `children` are further controls for the panel of Show. */
export function Filters({ lines, children }: { lines: Lines; children?: ComponentChildren }) {
  const { filter, search, only, isGrouped, showsAnswers } = useNavigation();
  const total = lines.table.rows.ids.length;
  let shown = `all ${counted(total, "case")}`;
  if (filter.value !== "All cases" || lines.cases < total) {
    const kind = filter.value === "All cases" ? "" : `${filter.value}, `;
    shown = `${kind}${lines.cases.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  }
  const set =
    <T,>(signal: { value: T }) =>
    (value: T) => {
      signal.value = value;
    };
  return (
    <>
      <Popover label="Show" value={shown}>
        <Choices names={lines.table.filters()} />
        <hr />
        <Checkbox checked={isGrouped.value} onChange={set(isGrouped)}>
          Group by tag
        </Checkbox>
        <Checkbox checked={showsAnswers.value} onChange={set(showsAnswers)}>
          Answers in the cells, where they fit
        </Checkbox>
        {children}
      </Popover>
      <Search label="Search" value={search.value} onInput={set(search)} />
      {only.value && (
        <Button pressed hint="Show every case again" onClick={() => set(only)(null)}>
          <span class="wb-clip">{only.value.label}</span> ✕
        </Button>
      )}
    </>
  );
}

function Choices({ names }: { names: string[] }) {
  const { filter } = useNavigation();
  const close = useClose();
  const choose = (name: string) => {
    filter.value = name;
    close();
  };
  return (
    <>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          class="wb-item"
          aria-current={name === filter.value}
          onClick={() => choose(name)}
        >
          {name}
        </button>
      ))}
    </>
  );
}

/** What stands under an empty matrix. */
export function NoMatch({ lines }: { lines: Lines }) {
  return lines.cases ? null : <div class="wb-empty">No case matches.</div>;
}
