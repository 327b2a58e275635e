/** The lines that the matrix shows, and moving among them. */

import { useLayoutEffect, useMemo } from "preact/hooks";
import { useView } from "../kernel/backend";
import { type Navigation, useNavigation } from "../shell/navigation";
import { type Column, type Line, type Rows, Table } from "./table";

export class Lines {
  constructor(
    readonly table: Table,
    readonly all: Line[],
    /** How many cases they show. With groups, a case may have several lines. */
    readonly cases: number,
    private readonly navigation: Navigation,
  ) {}

  /** The index of the cursor's line, or -1. */
  get line(): number {
    const cursor = this.navigation.cursor.value;
    if (!cursor) return -1;
    const isIt = (line?: Line) => line && this.table.rows.ids[line.row] === cursor.caseId;
    return isIt(this.all[cursor.line ?? -1]) ? (cursor.line ?? -1) : this.all.findIndex(isIt);
  }

  /** The cursor's column. */
  get column(): Column {
    const cursor = this.navigation.cursor.value;
    const named = this.table.columns.find(({ name }) => name === cursor?.variant);
    return named ?? this.table.notable(this.table.rows.ids.indexOf(cursor?.caseId ?? ""));
  }

  select(line: number, variant?: string): void {
    const caseId = this.table.rows.ids[this.all[line].row];
    this.navigation.cursor.value = { caseId, variant, line };
  }

  move(down: number, right: number): void {
    if (!this.all.length) return;
    const { columns } = this.table;
    const from = this.line;
    let line = from < 0 ? 0 : clamp(from + down, this.all.length);
    if (this.all[line].rows) line += down < 0 && line > 0 ? -1 : 1;
    const column = from < 0 ? 0 : clamp(columns.indexOf(this.column) + right, columns.length);
    this.select(line, columns[column].name);
  }

  /** The indexes of the lines that have a failure or an error. */
  failures(): number[] {
    const { table } = this;
    return [...this.all.keys()].filter((line) => {
      const { row, rows } = this.all[line];
      return !rows && table.columns.some((column) => table.isFailure(column, row));
    });
  }

  /** Go to the next failure or, with a step of -1, to the one before. */
  walk(step: number): void {
    const from = this.line;
    const failures = this.failures();
    const to = step > 0 ? failures.find((at) => at > from) : failures.findLast((at) => at < from);
    if (to === undefined) return;
    const { column, table } = this;
    const { row } = this.all[to];
    this.select(to, (table.isFailure(column, row) ? column : table.notable(row)).name);
  }
}

function clamp(index: number, length: number): number {
  return Math.max(0, Math.min(length - 1, index));
}

export function useLines(): Lines | undefined {
  const navigation = useNavigation();
  const rows = useView<Rows>("rows");
  const columns = useView<Column[]>("columns");
  const matches = useView<number[] | null>("search", { words: navigation.search.value.trim() });
  const filter = navigation.filter.value;
  const sort = navigation.sort.value;
  const only = navigation.only.value;
  const isGrouped = navigation.isGrouped.value;
  const lines = useMemo(() => {
    if (!rows || !columns?.length) return undefined;
    const table = new Table(rows, columns);
    const found = matches && new Set(matches);
    const isKept = (row: number) =>
      (found?.has(row) ?? true) && (only?.ids.has(rows.ids[row]) ?? true);
    const shown = table.sorted(table.filtered(filter).filter(isKept), sort);
    const all = isGrouped ? table.byTag(shown) : shown.map((row) => ({ row }));
    return new Lines(table, all, shown.length, navigation);
  }, [rows, columns, matches, filter, sort, only, isGrouped, navigation]);
  useLayoutEffect(() => {
    if (!lines) return;
    const { ids } = lines.table.rows;
    const shown = () => new Set(lines.all.filter((line) => !line.rows).map(({ row }) => ids[row]));
    navigation.filteredIds.value = lines.cases < ids.length ? [...shown()] : null;
  }, [lines, navigation]);
  return lines;
}
