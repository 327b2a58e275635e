/** The grid of results. Only the rows and columns that can be seen are drawn. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { useView } from "../kernel/backend";
import { useUniqueId } from "../kit/Field";
import { GLYPHS, WORDS } from "../kit/status";
import { useViewport, visible } from "../kit/viewport";
import { useNavigation } from "../shell/navigation";
import { Heading } from "./Heading";
import type { Lines } from "./lines";
import type { Column, Table } from "./table";

const ROW = 30; // pixels, as are the widths
const NARROWEST = 118;
const WIDEST = 340;
const ROOM_FOR_ANSWERS = 150;
const KEYS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-15, 0],
  PageDown: [15, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
  Enter: [0, 0],
};

/** The view `previews`: the start of each answer by variant, and a picture, for each case. */
type Previews = Record<string, { answers: Record<string, string>; picture?: string } | undefined>;

interface MatrixProps {
  lines: Lines;
  /** Up to so many cells, all are drawn, so that the browser's own search finds them. */
  drawsAll: number;
}

export function Matrix({ lines, drawsAll }: MatrixProps) {
  const navigation = useNavigation();
  const grid = useRef<HTMLDivElement>(null);
  const cursorId = useUniqueId();
  const viewport = useViewport(grid);
  const { table, all } = lines;
  const { ids, labels } = table.rows;
  const { columns } = table;

  const leastLabel = Math.max(130, Math.min(420, 0.25 * viewport.width));
  const fitting = Math.floor((viewport.width - leastLabel) / columns.length);
  const roomy = Math.floor(viewport.width / (columns.length + 1.6));
  const width = Math.max(NARROWEST, Math.min(WIDEST, fitting, roomy));
  const labelWidth = Math.max(leastLabel, viewport.width - width * columns.length);
  const isSmall = all.length * columns.length <= drawsAll;
  const drawnLines = isSmall
    ? [...all.keys()]
    : visible(all.length, ROW, viewport.top, viewport.height);
  const drawnColumns = isSmall
    ? [...columns.keys()]
    : visible(columns.length, width, viewport.left, viewport.width);
  const cases = drawnLines.filter((line) => !all[line].rows).map((line) => ids[all[line].row]);
  const previews = useView<Previews>("previews", { cases });
  const showsAnswers = navigation.showsAnswers.value && width >= ROOM_FOR_ANSWERS;

  const cursor = navigation.cursor.value;
  const cursorLine = lines.line;
  const cursorColumn = columns.indexOf(lines.column);
  // Only a move of the cursor scrolls, or else each update of a run would undo the user's scrolling.
  useLayoutEffect(() => {
    if (!grid.current || cursorLine < 0) return;
    reveal(grid.current, cursorLine * ROW, cursorColumn * width, { width, labelWidth });
  }, [cursor, viewport.width]);
  const narrowing = [navigation.filter, navigation.sort, navigation.search, navigation.only];
  useLayoutEffect(
    () => () => grid.current?.scrollTo({ top: 0 }),
    narrowing.map((each) => each.value),
  );

  const onKeyDown = (event: KeyboardEvent) => {
    const move = KEYS[event.key];
    if (!move || event.target !== grid.current) return;
    event.preventDefault();
    if (event.shiftKey && Math.abs(move[0]) === 1) lines.walk(move[0]);
    else lines.move(...move);
    if (event.key === "Enter") navigation.isCaseOpen.value = true;
  };
  const onClick = (event: MouseEvent) => {
    const target = event.target as HTMLElement;
    const line = Number(target.closest<HTMLElement>("[data-line]")?.dataset.line);
    if (!all[line] || all[line].rows || event.detail > 1) return; // the first click moved the cells
    lines.select(line, target.closest<HTMLElement>("[data-variant]")?.dataset.variant);
    navigation.isCaseOpen.value = true;
  };
  const hasCursor = drawnLines.includes(cursorLine) && drawnColumns.includes(cursorColumn);

  const drawLine = (line: number) => {
    const { row, tag, rows } = all[line];
    const preview = previews && Object.hasOwn(previews, ids[row]) ? previews[ids[row]] : undefined;
    const label = tag ?? (labels[row] || ids[row]);
    return (
      <div
        key={line}
        class="wb-line"
        role="row"
        aria-rowindex={line + 2}
        data-line={line}
        data-group={rows && true}
        data-current={line === cursorLine || undefined}
        style={{ top: `${line * ROW}px` }}
      >
        <div role="rowheader" title={label} style={{ marginRight: `${drawnColumns[0] * width}px` }}>
          {preview?.picture && <img src={preview.picture} alt="" />}
          {label}
        </div>
        {drawnColumns.map((index) =>
          rows ? (
            <div key={index} role="gridcell">
              {table.tally(columns[index], rows)}
            </div>
          ) : (
            <Cell
              key={index}
              table={table}
              column={columns[index]}
              row={row}
              answer={preview?.answers[columns[index].name]}
              showsAnswer={showsAnswers}
              id={line === cursorLine && index === cursorColumn ? cursorId : undefined}
            />
          ),
        )}
      </div>
    );
  };

  return (
    <div
      ref={grid}
      class="wb-grid"
      role="grid"
      tabIndex={0}
      aria-label="Results by case and variant"
      aria-rowcount={all.length + 1}
      aria-activedescendant={hasCursor ? cursorId : undefined}
      style={{
        "--column": `${width}px`,
        "--label": `${labelWidth}px`,
        "--columns": columns.length,
      }}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      <Heading columns={columns} />
      <div class="wb-lines" role="rowgroup" style={{ height: `${all.length * ROW}px` }}>
        {drawnLines.map(drawLine)}
      </div>
    </div>
  );
}

interface CellProps {
  table: Table;
  column: Column;
  row: number;
  answer?: string;
  showsAnswer: boolean;
  /** Given to the cell that the cursor is on. */
  id?: string;
}

function Cell({ table, column, row, answer, showsAnswer, id }: CellProps) {
  const status = table.status(column, row);
  const change = table.change(column, row);
  const figure = column.figures[row];
  const isScore = figure?.startsWith("score"); // which says less than the answer does
  const parts = showsAnswer ? [!isScore && figure, answer] : [figure?.replace("score ", "")];
  const text = parts.filter(Boolean).join(" · ");
  return (
    <div
      id={id}
      role="gridcell"
      aria-selected={Boolean(id)}
      title={[WORDS[status], change && WORDS[change], figure, answer].filter(Boolean).join(", ")}
      data-variant={column.name}
      data-case={table.rows.ids[row]}
      data-status={status}
      data-change={change}
      data-noted={column.groups["With notes"]?.includes(row) || undefined}
    >
      <b>{GLYPHS[status]}</b>
      <span class="wb-clip wb-grow">{text}</span>
      {change && <small>{GLYPHS[change]}</small>}
    </div>
  );
}

/** Scroll as little as it takes to show the cell at these offsets, clear of the sticky edges. */
function reveal(
  grid: HTMLElement,
  top: number,
  left: number,
  { width, labelWidth }: { width: number; labelWidth: number },
): void {
  const roomDown = grid.clientHeight - (grid.firstElementChild?.clientHeight ?? 0) - ROW;
  const roomAcross = grid.clientWidth - labelWidth - width;
  grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, top - roomDown));
  grid.scrollLeft = Math.min(left, Math.max(grid.scrollLeft, left - roomAcross));
}
