/** The side pane of one case, where long texts have room. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { CaseFiles } from "../case/Files";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Scroll } from "../kit/Dialog";
import { About } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import { headingOf, type Row, targetOf } from "./data";
import { Fields } from "./Fields";
import { Passing, RowMark } from "./SheetRow";
import { focusTable, useCasesState } from "./state";

export function CaseForm({ rowKey }: { rowKey: string }) {
  const backend = useBackend();
  const state = useCasesState();
  const pane = useRef<HTMLElement>(null);
  const row = useView<Row | null>("cases.one", { row: rowKey });
  const open = state.open.value;
  useLayoutEffect(() => {
    if (!open?.field || row?.key !== open.key) return;
    const field = `[data-field="${CSS.escape(open.field)}"] .wb-input`;
    pane.current?.querySelector<HTMLElement>(field)?.focus();
  }, [open, row?.key]);
  useLayoutEffect(() => {
    if (row === null) state.open.value = null;
  }, [row]);
  if (!row) return null;

  const close = () => {
    focusTable();
    state.open.value = null;
  };
  const closeOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    close();
  };
  const remove = async () => {
    if (!(await backend.act("cases.remove", { rows: [row.key] })).ok) return;
    state.news.value = "Removed 1 case. You can undo that.";
  };
  return (
    <section ref={pane} class="wb-case-form" aria-label="Edit the case" onKeyDown={closeOnEscape}>
      <div class="wb-case-form-head">
        <h2 class="wb-title wb-clip">{row.title || "No input"}</h2>
        <RowMark row={row} />
        <span class="wb-grow" />
        <Menu label="More for this case">
          <MenuItem
            blocked={!row.edited.length && "It has no unsaved edit."}
            onClick={() => backend.act("discard", { part: "cases", key: row.id })}
          >
            Discard its edits
          </MenuItem>
          <MenuItem blocked={row.lock} onClick={remove}>
            Remove this case
          </MenuItem>
        </Menu>
        <Button kind="icon" label="Close the case" onClick={close}>
          ✕
        </Button>
      </div>
      <Scroll key={row.key}>
        {row.lock ? (
          <ReadOnly row={row} />
        ) : (
          <Fields
            texts={row.texts}
            problems={row.problems}
            targetOf={(name) => targetOf(row, name)}
          />
        )}
        <CaseFiles caseId={row.id} />
        <About problem={row.problems[""]} />
        <div>
          <Passing row={row} />
        </div>
      </Scroll>
    </section>
  );
}

function ReadOnly({ row }: { row: Row }) {
  return (
    <>
      <div class="wb-card" data-tone="wash" role="status">
        <b>This case cannot be edited here.</b> {row.lock}
      </div>
      {Object.entries(row.texts)
        .filter(([, text]) => text)
        .map(([name, text]) => (
          <div key={name}>
            <div class="wb-label">{headingOf(name)}</div>
            <div class="wb-text">{text}</div>
          </div>
        ))}
    </>
  );
}
