/** One case in the table. */

import { Button } from "../kit/Button";
import { Badge, GLYPHS, type Status } from "../kit/status";
import { useNavigation } from "../shell/navigation";
import type { Row } from "./data";
import { ROW_HEIGHT } from "./layout";
import { SheetCell } from "./SheetCell";
import { useCasesState } from "./state";

interface SheetRowProps {
  /** It is undefined until it has been fetched. */
  row?: Row;
  line: number;
  names: string[];
  /** Given if the cursor is in this row. */
  cursor?: { column: number; id: string };
  onEdit: (row: Row, column: number) => void;
  onMove: (lines: number, columns: number) => void;
  onSelectUpTo: () => void;
}

export function SheetRow({
  row,
  line,
  names,
  cursor,
  onEdit,
  onMove,
  onSelectUpTo,
}: SheetRowProps) {
  const state = useCasesState();
  const style = { top: `${line * ROW_HEIGHT}px` };
  if (!row) return <tr class="wb-sheet-blank" style={style} />;
  const idAt = (column: number) => (cursor?.column === column ? cursor.id : undefined);
  const goTo = (column: number) => {
    state.cursor.value = { line, column };
  };
  const isSelected = state.selected.value.has(row.key);
  const select = (event: MouseEvent) => {
    if (event.shiftKey) onSelectUpTo();
    else state.toggle(row.key);
    goTo(0);
    (event.target as Element).closest<HTMLElement>(".wb-sheet")?.focus();
  };
  const isOpen = !state.isAdding.value && state.open.value?.key === row.key;
  return (
    <tr aria-rowindex={line + 2} style={style} data-chosen={isSelected || isOpen || undefined}>
      <td class="wb-sheet-handle">
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select ${row.title}`}
          checked={isSelected}
          onClick={select}
        />
        <button
          type="button"
          tabIndex={-1}
          aria-label={`Open ${row.title}`}
          title="Open in the side pane"
          onClick={() => {
            goTo(0);
            state.openRow(row.key, names[0]);
          }}
        >
          ⤢
        </button>
      </td>
      {names.map((name, column) => (
        <SheetCell
          key={name}
          row={row}
          name={name}
          cursorId={idAt(column)}
          mark={column === 0 && <RowMark row={row} />}
          onPoint={() => goTo(column)}
          onEdit={() => onEdit(row, column)}
          onMove={onMove}
        />
      ))}
      <td id={idAt(names.length)} data-cursor={idAt(names.length) ? "" : undefined}>
        <Passing row={row} isInTable />
      </td>
    </tr>
  );
}

export function RowMark({ row }: { row: Row }) {
  if (Object.keys(row.problems).length) return <Badge tone="fail">✗ not valid</Badge>;
  if (row.is_new) return <Badge tone="pass">+ new</Badge>;
  if (row.edited.length) return <Badge tone="best">• edited</Badge>;
  return null;
}

function statusOf({ passed, failed, errors, pending }: Row): Status {
  if (failed) return "fail";
  if (errors) return "error";
  if (pending) return "pending";
  return passed ? "pass" : "ungraded";
}

/** How many variants pass a case. It leads to their answers. */
export function Passing({ row, isInTable }: { row: Row; isInTable?: boolean }) {
  const navigation = useNavigation();
  if (!row.variants) return <span class="wb-soft">not in Results</span>;
  const open = () => navigation.openCase(row.id);
  const status = statusOf(row);
  let words = `${row.passed} of ${row.variants}`;
  if (row.pending === row.variants) words = "not run";
  if (status === "ungraded") words = "not graded";
  if (!isInTable) {
    return (
      <Button kind="link" onClick={open}>
        {row.passed + row.failed ? `${words} pass. See the answers` : "See it in Results"}
      </Button>
    );
  }
  return (
    <button type="button" class="wb-passing" tabIndex={-1} title="See the answers" onClick={open}>
      <Badge tone={status}>{`${GLYPHS[status]} ${words}`}</Badge>
      <span aria-hidden="true">→</span>
    </button>
  );
}
