/** The bar over the table: finding cases, acting on those selected, and adding more. */

import { useState } from "preact/hooks";
import { Suggestions } from "../features/lint/Suggestions";
import { type Args, useBackend } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Input, Search } from "../kit/Field";
import { Menu, MenuItem, Popover, useClose } from "../kit/Popover";
import { counted } from "../kit/words";
import { PRIORITIES, type Table } from "./data";
import { focusTable, useCasesState } from "./state";

const SHOWN: Record<string, string> = {
  all: "all cases",
  failing: "cases that a variant fails",
  unsaved: "new and edited cases",
  problems: "cases with a problem",
};

export function Toolbar({ table }: { table: Table }) {
  const state = useCasesState();
  const { words, show, ids } = state.query.value;
  return (
    <div class="wb-bar">
      <Search label="Search cases" value={words} onInput={(words) => state.find({ words })} />
      <Menu kind="picker" label="Show" value={ids ? "a suggestion's cases" : SHOWN[show]}>
        {Object.entries(SHOWN).map(([key, text]) => (
          <MenuItem
            key={key}
            checked={!ids && key === show}
            onClick={() => state.find({ show: key, ids: undefined })}
          >
            {text[0].toUpperCase() + text.slice(1)}
          </MenuItem>
        ))}
      </Menu>
      {state.selected.value.size > 0 && <Selection tags={table.tags} />}
      <span class="wb-grow wb-soft wb-clip" role="status">
        {state.news.value}
      </span>
      <Suggestions onShow={(ids) => state.find({ words: "", show: "all", ids })} />
      <Button hint="Add rows from a spreadsheet" onClick={() => (state.pasted.value = "")}>
        Paste…
      </Button>
      <Button pressed={state.isAdding.value} onClick={() => (state.isAdding.value = true)}>
        New case
      </Button>
    </div>
  );
}

function Selection({ tags }: { tags: string[] }) {
  const backend = useBackend();
  const state = useCasesState();
  const rows = [...state.selected.value];
  const cases = counted(rows.length, "case");
  const clear = () => {
    focusTable();
    state.selectNone();
  };
  const remove = async () => {
    if (!(await backend.act("cases.remove", { rows })).ok) return;
    clear();
    state.news.value = `Removed ${cases}. You can undo that.`;
  };
  return (
    <>
      <b>{`${rows.length.toLocaleString("en")} selected`}</b>
      <Popover label="Tag">
        <Tagging rows={rows} tags={tags} />
      </Popover>
      <Menu kind="picker" label="More">
        {PRIORITIES.map((priority) => (
          <MenuItem
            key={priority}
            onClick={() => backend.act("cases.priority", { rows, priority })}
          >
            {`Make the priority ${priority}`}
          </MenuItem>
        ))}
        <hr />
        <MenuItem onClick={remove}>{`Remove ${cases}`}</MenuItem>
      </Menu>
      <Button kind="link" onClick={clear}>
        Select none
      </Button>
    </>
  );
}

function Tagging({ rows, tags }: { rows: string[]; tags: string[] }) {
  const backend = useBackend();
  const close = useClose();
  const [name, setName] = useState("");
  const [problem, setProblem] = useState("");
  const tag = async (args: Args) => {
    const outcome = await backend.attempt("cases.tag", { rows, name, ...args });
    if (outcome.ok) close();
    else setProblem(outcome.problem);
  };
  const blocked = !name.trim() && "Type a tag first.";
  return (
    <div class="wb-stack">
      <Input
        label="Tag"
        value={name}
        suggestions={tags}
        problem={problem}
        onInput={setName}
        onEnter={() => tag({ on: true })}
      />
      <div class="wb-row">
        <Button blocked={blocked} onClick={() => tag({ on: true })}>
          Add the tag
        </Button>
        <Button blocked={blocked} onClick={() => tag({ on: false })}>
          Take it off
        </Button>
      </div>
    </div>
  );
}
