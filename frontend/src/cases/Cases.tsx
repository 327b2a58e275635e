/** The place Cases: a table of the dev cases, and beside it the open one or a new one. */

import "./cases.css";
import { useLayoutEffect } from "preact/hooks";
import { useView } from "../kernel/backend";
import { Notice } from "../kit/Notice";
import { Split } from "../kit/Split";
import { CaseForm } from "./CaseForm";
import type { Table } from "./data";
import { NewCase } from "./NewCase";
import { PasteDialog } from "./PasteDialog";
import { Sheet } from "./Sheet";
import { useCasesState } from "./state";
import { Toolbar } from "./Toolbar";

export function Cases() {
  const state = useCasesState();
  const table = useView<Table>("cases.table");
  useLayoutEffect(() => {
    state.editing.value = null;
    state.news.value = "";
  }, [state]);
  if (!table) return null;
  const open = state.open.value;
  const openCase = open && <CaseForm rowKey={open.key} />;
  return (
    <>
      <Toolbar table={table} />
      {table.locks.map((lock) => (
        <Notice key={lock} tone="info">{`${lock} You can still add cases here.`}</Notice>
      ))}
      <Split
        label="Resize the table"
        initial={60}
        left={<Sheet table={table} />}
        right={state.isAdding.value ? <NewCase /> : openCase}
      />
      {state.pasted.value !== null && <PasteDialog text={state.pasted.value} />}
    </>
  );
}
