// Draws the matrix, in the workbench and in reports.

/**
 * What the matrix needs from the page or the widget that holds it.
 * @typedef {object} Host
 * @property {number} drawAll rows up to which all are drawn, so that the browser's search finds them
 * @property {(variant: string, row: number, opens: boolean) => void} select
 * @property {(words: string) => void} search to be answered through `showMatches`
 * @property {(rows: number[] | null) => void} filtered
 */

const ROW = 27; // pixels
const MARGIN = 8; // rows drawn beyond each edge
const ROOM_FOR_ANSWERS = 104; // pixels of a column

class MatrixView {
  /** @param {HTMLElement} parent @param {MatrixData} data @param {Host} host */
  constructor(parent, data, host) {
    this.host = host;
    this.table = new Table(data);
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Map<number, HTMLElement>} by line, so that a cell stays one element while it updates */
    this.drawn = new Map();
    /** @type {{variant: string, id: string, line: number} | null} */
    this.cursor = null;
    /** @type {{figure: Set<string> | null, search: Set<string> | null}} the ids that each keeps */
    this.only = { figure: null, search: null };
    /** @type {boolean | null} null until the user chooses */
    this.wantsAnswers = null;
    this.id = `wb-${Math.random().toString(36).slice(2)}`;
    this.root = make("div", "wb wb-matrix", parent);
    this.bar = make("div", "toolbar", this.root);
    this.filter = this.choice("Filter", FILTERS);
    this.sort = this.choice("Sort", SORTS);
    this.search = make("input", "", this.bar);
    this.grouped = this.box("Group by tag");
    this.answers = this.box("Answers");
    this.chip = Object.assign(button(this.bar, "chip", "", () => this.pick(null)), { hidden: true });
    this.cue = make("div", "soft cue", this.root, "← Scroll sideways for more variants →");
    this.grid = make("div", "grid", this.root);
    this.head = make("div", "line head", this.grid);
    this.body = make("div", "body", this.grid);
    this.foot = make("div", "soft foot", this.root);
    this.wire();
    this.update();
  }

  /** @param {string} label @param {string[]} options */
  choice(label, options) {
    const select = make("select", "", this.bar);
    select.setAttribute("aria-label", label);
    for (const option of options) make("option", "", select, option);
    return select;
  }

  /** @param {string} text */
  box(text) {
    const label = make("label", "", this.bar);
    const input = Object.assign(make("input", "", label), { type: "checkbox" });
    label.append(text);
    return input;
  }

  wire() {
    setAttributes(this.search, { type: "search", placeholder: "Search", "aria-label": "Search" });
    keepKeys(this.root);
    setAttributes(this.grid, { role: "grid", tabindex: 0, "aria-label": "Results by case and variant" });
    setAttributes(this.head, { role: "row" });
    setAttributes(this.body, { role: "rowgroup" });
    this.bar.oninput = ({ target }) => {
      if (target === this.search) return this.host.search(this.search.value.trim());
      if (target === this.answers) this.wantsAnswers = this.answers.checked;
      else this.grid.scrollTop = 0;
      this.update();
    };
    this.grid.onscroll = () => this.drawRows([]);
    this.grid.onkeydown = (event) => this.onKey(event);
    // A cell that is redrawn between the press and the release would lose a click.
    this.body.onpointerdown = (event) => this.onPress(event, false);
    this.body.onclick = (event) => this.onPress(event, true);
    let width = 0;
    new ResizeObserver(() => {
      if (width === (width = this.root.clientWidth)) return;
      requestAnimationFrame(() => this.update());
    }).observe(this.root);
  }

  /** @param {MatrixData} data */
  show(data) {
    this.table = new Table(data);
    this.update();
  }

  /** @param {number[] | null} rows those that hold the words searched for */
  showMatches(rows) {
    this.only.search = rows && new Set(rows.map((row) => this.table.data.ids[row]));
    this.update();
  }

  /**
   * Show only the cases behind a figure.
   * @param {HTMLElement | null} figure
   */
  pick(figure) {
    const rows = figure?.dataset.rows?.split(" ");
    this.only.figure = rows ? new Set(rows.map((row) => this.table.data.ids[Number(row)])) : null;
    Object.assign(this.chip, { hidden: !figure, textContent: `${figure?.title} ✕` });
    this.grid.scrollTop = 0;
    this.update();
    this.bar.scrollIntoView({ block: "nearest" });
  }

  update() {
    const { table, cursor, grid } = this;
    const { ids, glyphs } = table.data;
    this.offer(table.filters());
    const wishes = { filter: this.filter.value, sort: this.sort.value, grouped: this.grouped.checked };
    const rows = table.rows({ ...wishes, only: Object.values(this.only) });
    this.lines = wishes.grouped ? table.byTag(rows) : rows.map((row) => ({ row }));
    this.host.filtered(rows.length < ids.length ? rows : null);
    if (cursor && ids[this.lines[cursor.line]?.row] !== cursor.id) {
      cursor.line = this.lines.findIndex(({ row }) => ids[row] === cursor.id);
    }
    const room = (this.root.clientWidth || 1000) - 140;
    this.answers.checked = this.wantsAnswers ?? room >= ROOM_FOR_ANSWERS * table.columns.length;
    grid.classList.toggle("compact", !this.answers.checked && room < ROOM_FOR_ANSWERS * table.columns.length);
    grid.style.setProperty("--columns", String(table.columns.length));
    setAttributes(grid, { "aria-rowcount": this.lines.length + 1 });
    this.body.classList.toggle("whole", this.lines.length <= this.host.drawAll);
    this.body.style.height = `${Math.max(this.lines.length, 1) * ROW}px`;
    this.drawHead();
    this.drawRows();
    const shown = rows.length < ids.length ? `${rows.length.toLocaleString("en")} of ` : "";
    const key = glyphs.flat().map(([name, glyph]) => `${glyph}\u00a0${name}`);
    this.cue.hidden = grid.scrollWidth <= grid.clientWidth + 4;
    this.foot.textContent = [`Cases: ${shown}${ids.length.toLocaleString("en")}`, ...key].join("   ");
  }

  /**
   * The filter that is chosen stays on offer, even with no case.
   * @param {string[]} names
   */
  offer(names) {
    const { filter } = this;
    const [chosen, before] = [filter.value, [...filter.options].map(({ value }) => value)];
    const wanted = [...new Set([...names, chosen])];
    if (wanted.join("\n") === before.join("\n")) return;
    filter.replaceChildren(...wanted.map((name) => new Option(name, name)));
    filter.value = chosen;
  }

  drawHead() {
    this.head.replaceChildren();
    const { columns } = this.table;
    for (let level = 0; columns.some(({ bands }) => level < bands.length); level++) {
      make("div", "case band", this.head);
      const keys = columns.map(({ bands }) => JSON.stringify(bands.slice(0, level + 1)));
      keys.forEach((key, index) => {
        if (key === keys[index - 1]) return;
        const end = keys.findIndex((other, at) => at > index && other !== key);
        const band = make("div", "band", this.head, columns[index].bands[level] ?? "");
        band.style.gridColumn = `span ${(end < 0 ? keys.length : end) - index}`;
      });
    }
    setAttributes(make("div", "case soft", this.head, "Case"), { role: "columnheader" });
    for (const column of this.table.columns) {
      const head = make("div", "", this.head);
      const facts = [column.name, column.interval, column.tally, column.gaps, column.more];
      setAttributes(head, { role: "columnheader", title: facts.filter(Boolean).join(" · ") });
      const title = make("div", "title", head);
      make("b", "", title, column.short);
      if (column.winner && column.standing) make("span", "badge", title, `winner, ${column.standing}`);
      else if (column.winner) make("span", "roomy", make("span", "badge winner", title, "★"), " winner");
      if (column.baseline) make("span", "badge", title, "baseline");
      make("span", "soft roomy", make("div", "rate", head, column.rate), ` ${column.interval}`);
      make("div", "", make("div", "bar", head)).style.width = `${100 * column.share}%`;
      const fact = make("div", column.has_gaps ? "soft fact" : "soft fact settled", head, column.tally);
      make("span", column.has_gaps ? "" : "roomy", fact, ` · ${column.gaps}`);
      make("div", "soft fact", head, column.flips);
    }
  }

  /** @param {number[]} [changed] the lines to draw anew; by default, all */
  drawRows(changed) {
    const { length } = this.lines;
    const top = Math.floor(this.grid.scrollTop / ROW);
    const inView = Math.ceil(window.innerHeight / ROW);
    const [first, end] = length <= this.host.drawAll
      ? [0, length]
      : [Math.max(0, top - MARGIN), Math.min(length, top + inView + MARGIN)];
    for (const [line, node] of this.drawn) {
      if (line < first || line >= end || node.children.length !== this.table.columns.length + 1) {
        node.remove();
        this.drawn.delete(line);
      }
    }
    for (let line = end - 1; line >= first; line--) {
      const node = this.drawn.get(line);
      if (!node || !changed || changed.includes(line)) this.drawLine(node ?? this.addLine(line), line);
    }
    const here = this.drawn.has(this.cursor?.line ?? -1);
    setAttributes(this.grid, { "aria-activedescendant": here ? `${this.id}-here` : undefined });
  }

  /** @param {number} line */
  addLine(line) {
    const node = make("div", "line");
    node.style.top = `${line * ROW}px`;
    setAttributes(node, { role: "row", "aria-rowindex": line + 2 });
    setAttributes(make("div", "case", node), { role: "rowheader" });
    this.table.columns.forEach(() => setAttributes(make("div", "", node), { role: "gridcell" }));
    this.body.insertBefore(node, this.drawn.get(line + 1) ?? null);
    this.drawn.set(line, node);
    return node;
  }

  /** @param {HTMLElement} node @param {number} line */
  drawLine(node, line) {
    const { table, cursor } = this;
    const { ids, labels, thumbnails } = table.data;
    const { row, tag, rows } = this.lines[line];
    const [label, ...cells] = Array.from(node.children);
    node.classList.toggle("group", Boolean(rows));
    label.replaceChildren();
    for (const file of thumbnails[row]?.slice(0, 4) ?? []) if (file.source) picture(label, file);
    label.append(tag ?? (labels[row] || ids[row]));
    setAttributes(label, { title: tag ?? `${ids[row]}: ${labels[row]}` });
    table.columns.forEach((column, index) => {
      const cell = cells[index];
      const [status, glyph] = table.status(column, row);
      const [change, arrow] = table.change(column, row);
      const here = cursor?.line === line && cursor.variant === column.name;
      const said = [column.figures[row], column.answers[row]].filter(Boolean).join(" · ");
      const text = rows ? this.tally(column, rows) : this.answers.checked ? said : column.figures[row];
      setAttributes(cell, {
        class: [status, change, column.groups["With notes"]?.includes(row) && "noted"].filter(Boolean).join(" "),
        id: here ? `${this.id}-here` : undefined,
        title: status && [status, change, said].filter(Boolean).join(", "),
        "aria-selected": here,
        "data-variant": status && column.name,
        "data-case": ids[row],
        "data-status": status,
        "data-change": change,
      });
      if (cell.textContent === [arrow, glyph, text].join("")) return;
      cell.replaceChildren();
      if (arrow) make("span", "change", cell, arrow);
      if (glyph) make("span", "glyph", cell, glyph);
      cell.append(text ?? "");
    });
  }

  /** @param {Column} column @param {number[]} rows */
  tally(column, rows) {
    const statuses = rows.map((row) => this.table.status(column, row)[0]);
    const [passed, failed] = ["pass", "fail"].map((wanted) => statuses.filter((s) => s === wanted).length);
    return `${passed} of ${passed + failed}`;
  }

  /** @param {Event} event @param {boolean} opens */
  onPress(event, opens) {
    const line = Number(hit(event, ".line")?.getAttribute("aria-rowindex")) - 2;
    const variant = hit(event, "[data-variant]")?.dataset.variant;
    if (this.lines[line] && !this.lines[line].rows) this.select(line, variant, opens);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const far = this.lines.length;
    /** @type {Record<string, number[]>} */
    const moves = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [0, 0],
      PageUp: [-15, 0], PageDown: [15, 0], Home: [-far, 0], End: [far, 0],
    };
    const move = moves[event.key];
    if (!move || !far || (event.key === "Enter" && event.shiftKey)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.shiftKey && Math.abs(move[0]) === 1) return this.walk(move[0]);
    /** @param {number} value @param {number} size */
    const within = (value, size) => Math.max(0, Math.min(size - 1, value));
    const names = this.table.columns.map(({ name }) => name);
    let line = within(this.cursor ? this.cursor.line + move[0] : 0, far);
    if (this.lines[line].rows) line += move[0] < 0 && line > 0 ? -1 : 1;
    const column = within(this.cursor ? names.indexOf(this.cursor.variant) + move[1] : 0, names.length);
    this.select(line, names[column], event.key === "Enter");
    this.reveal(line, column);
  }

  /**
   * Go to the next line that has a failure or an error.
   * @param {number} step 1 or -1
   */
  walk(step) {
    const { table } = this;
    for (let line = (this.cursor?.line ?? -1) + step; this.lines[line]; line += step) {
      const { row } = this.lines[line];
      const failing = table.columns.filter((c) => ["fail", "error"].includes(table.status(c, row)[0]));
      const column = failing.find(({ name }) => name === this.cursor?.variant) ?? failing.pop();
      if (!column) continue;
      this.select(line, column.name, false);
      return this.reveal(line, table.columns.indexOf(column));
    }
  }

  /** @param {number} line @param {number} column */
  reveal(line, column) {
    const { grid } = this;
    const room = grid.clientHeight - this.head.offsetHeight - ROW;
    grid.scrollTop = Math.min(line * ROW, Math.max(grid.scrollTop, line * ROW - room));
    const [label, ...heads] = /** @type {HTMLElement[]} */ (Array.from(this.head.querySelectorAll("[role=columnheader]")));
    const { offsetLeft, offsetWidth } = heads[column];
    const least = offsetLeft + offsetWidth - grid.clientWidth;
    grid.scrollLeft = Math.min(offsetLeft - label.offsetWidth, Math.max(grid.scrollLeft, least));
  }

  /** @param {number} line @param {string | undefined} variant @param {boolean} opens */
  select(line, variant, opens) {
    const { columns, data } = this.table;
    const { row } = this.lines[line];
    const before = this.cursor?.line ?? -1;
    const kept = columns.find(({ name }) => name === this.cursor?.variant) ?? columns[columns.length - 1];
    this.cursor = { variant: variant ?? kept.name, id: data.ids[row], line };
    this.drawRows([before, line]);
    this.host.select(this.cursor.variant, row, opens);
  }
}
