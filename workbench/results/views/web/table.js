// The matrix's data, and the rows that the toolbar wants. Python decides every status and change.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} short
 * @property {string[]} bands the groups that it is in, the widest first
 * @property {boolean} winner
 * @property {string} standing why the winner is not the one to ship, if it is not
 * @property {boolean} baseline
 * @property {string} rate
 * @property {string} interval
 * @property {number} share
 * @property {string} tally
 * @property {string} gaps
 * @property {boolean} has_gaps
 * @property {string} more
 * @property {string} flips
 * @property {string} statuses a digit for each row
 * @property {string} changes a digit or a space for each row
 * @property {Record<string, number[]>} groups
 * @property {Record<number, string>} figures
 * @property {string[]} answers
 *
 * @typedef {object} MatrixData
 * @property {string[]} ids
 * @property {string[]} labels
 * @property {string[][]} tags
 * @property {[string, string][][]} glyphs of statuses, and of changes
 * @property {Column[]} columns
 * @property {Record<number, Picture[]>} thumbnails
 *
 * @typedef {{filter: string, sort: string, grouped: boolean, only: (Set<string> | null)[]}} Wishes
 * @typedef {{row: number, tag?: string, rows?: number[]}} Line a case, or the head of a group
 */

const FILTERS = ["All cases", "Failures", "Regressions", "Disagreements", "Errors"];
const SORTS = ["Suite order", "Regressions first", "Hardest first", "By id"];

class Table {
  /** @param {MatrixData} data */
  constructor(data) {
    this.data = data;
    this.columns = data.columns;
  }

  /** @param {Column} column @param {number} row */
  status(column, row) {
    return this.data.glyphs[0][Number(column.statuses[row])] ?? [];
  }

  /** @param {Column} column @param {number} row @returns {string[]} */
  change(column, row) {
    return this.data.glyphs[1][parseInt(column.changes[row])] ?? [];
  }

  /** @param {number} row @param {string} status */
  count(row, status) {
    return this.columns.filter((column) => this.status(column, row)[0] === status).length;
  }

  /** @param {number} row */
  regressed(row) {
    return this.columns.some((column) => this.change(column, row)[0] === "regressed");
  }

  filters() {
    const further = new Set(this.columns.flatMap(({ groups }) => Object.keys(groups)));
    return [...FILTERS, ...[...further].sort().reverse()];
  }

  /** @param {Wishes} wishes */
  rows({ filter, sort, only }) {
    const { ids } = this.data;
    const group = new Set(this.columns.flatMap(({ groups }) => groups[filter] ?? []));
    /** @type {Record<string, (row: number) => unknown>} */
    const keep = {
      "All cases": () => true,
      Failures: (row) => this.count(row, "fail"),
      Regressions: (row) => this.regressed(row),
      Disagreements: (row) => this.count(row, "pass") && this.count(row, "fail"),
      Errors: (row) => this.count(row, "error"),
    };
    const kept = keep[filter] ?? ((row) => group.has(row));
    const rows = [...ids.keys()].filter((row) => kept(row) && only.every((set) => set?.has(ids[row]) ?? true));
    if (sort === "By id") {
      const { compare } = new Intl.Collator(undefined, { numeric: true });
      return rows.sort((a, b) => compare(ids[a], ids[b]));
    }
    if (sort === SORTS[0]) return rows;
    const weights = ids.map((_, row) => (sort === SORTS[1] ? +this.regressed(row) : this.count(row, "fail")));
    return rows.sort((a, b) => weights[b] - weights[a]);
  }

  /** @param {number[]} rows @returns {Line[]} */
  byTag(rows) {
    /** @type {Map<string, number[]>} */
    const groups = new Map();
    for (const row of rows) {
      const tags = this.data.tags[row];
      for (const tag of tags.length ? tags : ["untagged"]) {
        if (!groups.get(tag)?.push(row)) groups.set(tag, [row]);
      }
    }
    return [...groups]
      .sort(([a], [b]) => a.localeCompare(b))
      .flatMap(([tag, own]) => [{ row: -1, tag, rows: own }, ...own.map((row) => ({ row }))]);
  }
}
