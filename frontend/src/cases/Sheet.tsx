/** The table of cases. Only the rows in view are fetched and drawn. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { useBackend, useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { useUniqueId } from "../kit/Field";
import { useViewport, visible } from "../kit/viewport";
import { counted } from "../kit/words";
import { useNavigation } from "../shell/navigation";
import { headingOf, type Row, type RowWindow, type Table } from "./data";
import { columnWidths, ROW_HEIGHT, rowsToFetch, stepOf, within } from "./layout";
import { usePaste } from "./PasteDialog";
import { SheetRow } from "./SheetRow";
import { useCasesState } from "./state";

export function Sheet({ table }: { table: Table }) {
  const backend = useBackend();
  const navigation = useNavigation();
  const state = useCasesState();
  const id = useUniqueId();
  const sheet = useRef<HTMLDivElement>(null);
  const { top, height } = useViewport(sheet);
  const query = state.query.value;
  const isNarrowed = Boolean(query.words || query.show !== "all" || query.ids);
  const pinned = isNarrowed ? state.editing.value?.key : undefined;
  const found = useView<RowWindow>("cases.window", {
    query: { ...query, pinned },
    ...rowsToFetch(top, height),
  });
  const count = found?.count ?? 0;
  const rowAt = (index: number): Row | undefined => found?.rows[index - found.start];
  const names = table.columns.map(({ name }) => name);
  const cursor = state.cursor.value;
  const line = within(cursor.line, count);
  const column = within(cursor.column, names.length + 1); // the last has the results
  const row = rowAt(line);
  usePaste(sheet);

  useLayoutEffect(() => {
    if (sheet.current) reveal(sheet.current, line, column);
  }, [cursor, line, column]);
  // The side pane follows the cursor, once the row under it is known.
  const followed = useRef(cursor);
  useLayoutEffect(() => {
    if (!row || followed.current === cursor) return;
    followed.current = cursor;
    const open = state.open.value;
    const isMoved = sheet.current?.contains(document.activeElement);
    if (open && isMoved && open.key !== row.key) state.open.value = { key: row.key };
  });

  const move = (lines: number, columns: number) => {
    state.cursor.value = { line: within(line + lines, count), column: column + columns };
  };
  const edit = (row: Row, column: number, first?: string) => {
    const name = names[column];
    if (name === undefined) {
      if (row.variants && first === undefined) navigation.openCase(row.id);
    } else if (row.lock || row.long?.includes(name)) state.openRow(row.key, name);
    else state.editing.value = { key: row.key, first };
  };
  const select = async (start = 0, end = count) => {
    const keys = await backend.act<string[]>("cases.keys", { query });
    if (!keys.ok || state.query.value !== query) return;
    state.selected.value = new Set([...state.selected.value, ...keys.value.slice(start, end)]);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== sheet.current) return;
    const { key, shiftKey } = event;
    const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
    const step = stepOf(key, height);
    if (step) move(...step);
    else if (isCommand && key === "a") select();
    else if (isCommand || !row) return;
    else if (key === " ") state.toggle(row.key);
    else if (key === "Enter" && shiftKey) state.openRow(row.key, names[column] ?? names[0]);
    else if (key === "Enter" || key === "F2") edit(row, column);
    else if (key.length === 1) edit(row, column, key);
    else return;
    event.preventDefault();
  };

  const { template, least } = columnWidths(table.columns);
  const lines = visible(count, ROW_HEIGHT, top, height);
  const selected = state.selected.value.size;
  return (
    <>
      <div
        ref={sheet}
        class="wb-sheet"
        role="group"
        aria-label="Table of cases"
        aria-describedby={`${id}-keys`}
        aria-activedescendant={row && lines.includes(line) ? `${id}-cursor` : undefined}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move through its cells
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <table
          aria-label="Cases"
          aria-rowcount={count + 1}
          style={{ "--tracks": template, minWidth: `${least}px` }}
        >
          <thead>
            <tr aria-rowindex={1}>
              <th>
                <input
                  type="checkbox"
                  aria-label="Select all"
                  checked={count > 0 && selected >= count}
                  indeterminate={selected > 0 && selected < count}
                  onClick={() => (selected ? state.selectNone() : select())}
                />
              </th>
              {names.map((name) => (
                <th key={name}>{headingOf(name)}</th>
              ))}
              <th title="How many variants pass it">Passing</th>
            </tr>
          </thead>
          <tbody style={{ height: `${count * ROW_HEIGHT}px` }}>
            {lines.map((index) => (
              <SheetRow
                key={rowAt(index)?.key ?? index}
                row={rowAt(index)}
                line={index}
                names={names}
                cursor={index === line ? { column, id: `${id}-cursor` } : undefined}
                onEdit={edit}
                onMove={move}
                onSelectUpTo={() => select(Math.min(line, index), Math.max(line, index) + 1)}
              />
            ))}
          </tbody>
        </table>
        {found && !count && (
          <div class="wb-empty">
            <div>No case matches.</div>
            <Button
              kind="link"
              onClick={() => state.find({ words: "", show: "all", ids: undefined })}
            >
              Show all cases
            </Button>
          </div>
        )}
      </div>
      <Footer table={table} count={count} row={row} name={names[column]} keysId={`${id}-keys`} />
    </>
  );
}

/** Scroll a cell into view, below the heading. */
function reveal(sheet: HTMLElement, line: number, column: number): void {
  const top = line * ROW_HEIGHT;
  sheet.scrollTop = Math.min(
    top,
    Math.max(sheet.scrollTop, top + 2 * ROW_HEIGHT - sheet.clientHeight),
  );
  const heading = sheet.querySelectorAll("th")[column + 1];
  const left = column ? heading.offsetLeft : 0;
  const right = heading.offsetLeft + heading.offsetWidth;
  sheet.scrollLeft = Math.min(left, Math.max(sheet.scrollLeft, right - sheet.clientWidth));
}

interface FooterProps {
  table: Table;
  count: number;
  /** The cursor's row and field. */
  row?: Row;
  name?: string;
  keysId: string;
}

function Footer({ table, count, row, name = "", keysId }: FooterProps) {
  const all = counted(table.total, "case");
  const parts = [count === table.total ? all : `${count.toLocaleString("en")} of ${all}`];
  if (table.holdout) parts.push(`${counted(table.holdout, "holdout case")}, not shown`);
  if (table.retired) parts.push(`${table.retired.toLocaleString("en")} retired`);
  const own = row && (row.problems[name] ?? Object.values(row.problems)[0]);
  const problem = own || table.problem;
  return (
    <div class="wb-sheet-foot">
      <span>{parts.join(" · ")}</span>
      {problem ? (
        <span class="wb-problem" role="alert">{`✗ ${problem}`}</span>
      ) : (
        <span id={keysId} class="wb-clip">
          Enter edits · Shift+Enter opens · Space selects · Ctrl+V adds rows
        </span>
      )}
    </div>
  );
}
