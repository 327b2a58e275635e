/** One field of one case, which can be typed in where it stands. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Typed, useTyped } from "../kernel/typed";
import { Badge } from "../kit/status";
import { headingOf, PRIORITIES, type Row, targetOf } from "./data";
import { focusTable, useCasesState } from "./state";

interface SheetCellProps {
  row: Row;
  name: string;
  /** Given if the cursor is on it. */
  cursorId?: string;
  mark?: ComponentChildren;
  onPoint: () => void;
  onEdit: () => void;
  onMove: (lines: number, columns: number) => void;
}

export function SheetCell({ row, name, cursorId, mark, onPoint, onEdit, onMove }: SheetCellProps) {
  const { editing } = useCasesState();
  const typed = useTyped(row.texts[name] ?? "", targetOf(row, name));
  const problem = typed.refusal || row.problems[name];
  const isEditing = Boolean(cursorId) && editing.value?.key === row.key;
  return (
    <td
      id={cursorId}
      title={problem || row.lock || typed.value}
      data-cursor={cursorId ? "" : undefined}
      data-edited={row.edited.includes(name) || undefined}
      data-invalid={Boolean(problem) || undefined}
      onMouseDown={() => {
        if (isEditing) return;
        editing.value = null;
        onPoint();
      }}
      onDblClick={() => isEditing || onEdit()}
    >
      {isEditing ? (
        <Editor name={name} typed={typed} isInvalid={Boolean(problem)} onMove={onMove} />
      ) : (
        <>
          <Text row={row} name={name} text={typed.value} />
          {typed.refusal ? <span class="wb-clip wb-problem">{typed.refusal}</span> : mark}
        </>
      )}
    </td>
  );
}

function Text({ row, name, text }: { row: Row; name: string; text: string }) {
  if (name !== "tags") {
    const isUsual = name === "priority" && text === "medium";
    return <span class={isUsual ? "wb-clip wb-grow wb-soft" : "wb-clip wb-grow"}>{text}</span>;
  }
  const tags = text.startsWith("[") ? [text] : text.split(",").map((tag) => tag.trim());
  return (
    <>
      {[...new Set([...tags, ...row.categories])].filter(Boolean).map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </>
  );
}

interface EditorProps {
  name: string;
  typed: Typed<string>;
  isInvalid: boolean;
  onMove: SheetCellProps["onMove"];
}

/** Enter goes down, Tab goes along, and Escape puts back what the cell had. */
function Editor({ name, typed, isInvalid, onMove }: EditorProps) {
  const { editing } = useCasesState();
  const control = useRef<HTMLInputElement & HTMLSelectElement>(null);
  const before = useRef(typed.value);
  const began = useRef(editing.value);
  const end = () => {
    typed.onBlur();
    if (editing.peek() === began.current) editing.value = null;
  };
  useLayoutEffect(() => {
    const first = began.current?.first;
    const node = control.current;
    if (!node) return;
    const priority = PRIORITIES.find((each) => each[0] === first?.toLowerCase());
    const text = name === "priority" ? priority : first;
    if (text) {
      node.value = text;
      typed.onInput(text);
    }
    node.focus({ preventScroll: true });
    return end;
  }, []);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || !["Enter", "Tab", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape" && typed.value !== before.current) typed.onInput(before.current);
    focusTable();
    if (event.key === "Enter") onMove(1, 0);
    if (event.key === "Tab") onMove(0, event.shiftKey ? -1 : 1);
  };
  const shared = {
    ref: control,
    value: typed.value,
    "aria-label": headingOf(name),
    "aria-invalid": isInvalid,
    onInput: (event: Event) => typed.onInput((event.target as HTMLInputElement).value),
    onBlur: end,
    onKeyDown,
  };
  if (name !== "priority") return <input class="wb-sheet-editor" {...shared} />;
  return (
    <select class="wb-sheet-editor" {...shared}>
      {PRIORITIES.map((priority) => (
        <option key={priority}>{priority}</option>
      ))}
    </select>
  );
}
