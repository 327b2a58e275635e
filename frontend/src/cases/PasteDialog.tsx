/** Adding rows from a spreadsheet. */

import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Args, useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { About, Checkbox, Input, Select } from "../kit/Field";
import { counted } from "../kit/words";
import { headingOf } from "./data";
import { useCasesState } from "./state";

/** The view `cases.paste_preview`, from `workbench/ui/new_cases.py`. */
interface Preview {
  fields: string[];
  header: string[];
  /** Each column's field, or an empty text if it is left out. */
  columns: string[];
  rows: string[][];
  count: number;
  problem: string;
}

/** A function that adds pasted rows, and gives why it could not, or an empty text. */
function useAddRows(): (args: Args) => Promise<string> {
  const backend = useBackend();
  const state = useCasesState();
  return async (args) => {
    const outcome = await backend.attempt<string[]>("cases.paste", args);
    if (!outcome.ok) return outcome.problem;
    state.showAdded(`Added ${counted(outcome.value.length, "case")}. You can undo that.`);
    return "";
  };
}

/** Add what is pasted while an element has the focus. What is in doubt opens the dialog. */
export function usePaste(element: RefObject<HTMLElement | null>): void {
  const state = useCasesState();
  const addRows = useAddRows();
  useEffect(() => {
    // A browser may send the event to the page's body, if what has the focus takes no text.
    const paste = async (event: ClipboardEvent) => {
      if (document.activeElement !== element.current) return;
      event.preventDefault();
      event.stopPropagation();
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (!text.includes("\t") || (await addRows({ text }))) state.pasted.value = text;
    };
    document.addEventListener("paste", paste, true);
    return () => document.removeEventListener("paste", paste, true);
  }, [state]);
}

export function PasteDialog({ text }: { text: string }) {
  const state = useCasesState();
  const addRows = useAddRows();
  const [columns, setColumns] = useState<string[]>([]);
  const [hasHeader, setHasHeader] = useState<boolean | null>(null);
  const [refusal, setRefusal] = useState("");
  const args = { text, columns, has_header: hasHeader };
  const preview = useView<Preview>("cases.paste_preview", args);
  const close = () => {
    state.pasted.value = null;
  };
  const readAs = (chosen: string[], header: boolean | null) => {
    setColumns(chosen);
    setHasHeader(header);
    setRefusal("");
  };
  const add = async () => {
    const problem = await addRows({
      ...args,
      columns: columns.length ? columns : preview?.columns,
    });
    if (problem) setRefusal(problem);
    else close();
  };
  const actions = (
    <Button
      kind="primary"
      blocked={preview ? preview.problem : "Paste some rows first."}
      onClick={add}
    >
      {preview?.count ? `Add ${counted(preview.count, "case")}` : "Add the cases"}
    </Button>
  );
  return (
    <Dialog title="Paste cases" onClose={close} actions={actions}>
      <div class="wb-pasted">
        <Input
          label="Rows"
          multiline
          code
          placeholder="Copy cells in a spreadsheet, with or without their header, and paste them here."
          value={text}
          onInput={(typed) => {
            state.pasted.value = typed;
            readAs([], null);
          }}
        />
      </div>
      {preview && preview.columns.length > 0 && (
        <>
          <Checkbox
            checked={hasHeader ?? preview.header.length > 0}
            onChange={(on) => readAs([], on)}
          >
            The first row is a header
          </Checkbox>
          <Columns preview={preview} onChoose={(chosen) => readAs(chosen, hasHeader)} />
        </>
      )}
      {text.trim() && <About problem={refusal || preview?.problem} />}
    </Dialog>
  );
}

function Columns({
  preview,
  onChoose,
}: {
  preview: Preview;
  onChoose: (columns: string[]) => void;
}) {
  const { fields, header, columns, rows, count } = preview;
  const options = fields.map((name): [string, string] => [name, headingOf(name)]);
  const left = columns.flatMap((name, index) =>
    name ? [] : [header[index] || `column ${index + 1}`],
  );
  return (
    <div class="wb-paste-preview">
      <table class="wb-table" aria-label="How the rows are read">
        <thead>
          <tr>
            {columns.map((name, index) => (
              <th key={index}>
                <Select
                  label={header[index] || `Column ${index + 1}`}
                  value={name}
                  options={[...options, ["", "Leave out"]]}
                  onChange={(field) => onChoose(columns.with(index, field))}
                />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, line) => (
            <tr key={line}>
              {row.map((cell, index) => (
                <td key={index}>{columns[index] ? cell : <s class="wb-soft">{cell}</s>}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {count > rows.length && <About help={`And ${counted(count - rows.length, "more row")}.`} />}
      {left.length > 0 && <About help={`Left out: ${left.join(", ")}.`} />}
    </div>
  );
}
