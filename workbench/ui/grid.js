// Draws the rows in view. All text goes in through textContent, so none of it is ever markup.
const ROW = 27; // pixels
const CLASS = "Class: ";
const MARGIN = 8; // rows drawn beyond each edge
const DRAW_ALL = 150; // rows, up to which the browser's own search should find every one

function make(tag, className, parent, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
}

/** The kernel's table, and the order in which the toolbar wants its rows. */
class Table {
  constructor(model) {
    this.model = model;
    [this.statuses, this.changes] = JSON.parse(model.get("glyphs"));
    this.read();
  }

  read() {
    const rows = this.model.get("rows");
    if (rows !== this.rowsText) Object.assign(this, JSON.parse(rows), { rowsText: rows });
    Object.assign(this, JSON.parse(this.model.get("columns")));
    this.readNews();
  }

  readNews() {
    if (!this.model.get("news")) return;
    const { headline, columns } = JSON.parse(this.model.get("news"));
    this.headline = headline;
    this.columns = columns.map((column, i) => ({
      ...column,
      captions: Object.assign(this.columns[i]?.captions ?? [], column.captions),
    }));
  }

  status(column, row) { return this.statuses[column.statuses[row]]; }
  change(column, row) { return this.changes[column.changes[row]] ?? []; }
  count(row, status) { return this.columns.filter((c) => this.status(c, row)[0] === status).length; }
  regressed(row) { return this.columns.some((c) => this.change(c, row)[0] === "regressed"); }

  /** Lines to draw: `{row}` for a case, `{tag, rows}` for the head of a group. */
  lines({ filter, search, sort, grouped, picked }) {
    const classed = new Set(this.columns.flatMap((c) => c.classes[filter.slice(CLASS.length)] ?? []));
    const keep = filter.startsWith(CLASS) ? (row) => classed.has(row) : {
      Failures: (row) => this.count(row, "fail"),
      Regressions: (row) => this.regressed(row),
      Disagreements: (row) => this.count(row, "pass") && this.count(row, "fail"),
      Errors: (row) => this.count(row, "error"),
    }[filter];
    const words = search.trim().toLowerCase();
    const text = (row) =>
      [this.ids[row], this.labels[row], ...this.tags[row], ...this.columns.map((c) => c.captions[row])];
    let rows = this.ids.map((_, row) => row);
    if (picked) rows = rows.filter((row) => picked.has(this.ids[row]));
    if (keep) rows = rows.filter(keep);
    if (words) rows = rows.filter((row) => text(row).join("\n").toLowerCase().includes(words));
    const weigh = {
      "Regressions first": (row) => +this.regressed(row),
      "Hardest first": (row) => this.count(row, "fail"),
    }[sort];
    if (weigh) {
      const weights = this.ids.map((_, row) => weigh(row));
      rows.sort((a, b) => weights[b] - weights[a]);
    } else if (sort === "By id") {
      const { compare } = new Intl.Collator(undefined, { numeric: true });
      rows.sort((a, b) => compare(this.ids[a], this.ids[b]));
    }
    this.matching = rows.length;
    if (!grouped) return rows.map((row) => ({ row }));
    const groups = new Map();
    for (const row of rows) {
      for (const tag of this.tags[row].length ? this.tags[row] : ["untagged"]) {
        if (!groups.has(tag)) groups.set(tag, []);
        groups.get(tag).push(row);
      }
    }
    return [...groups.keys()].sort().flatMap((tag) =>
      [{ tag, rows: groups.get(tag) }].concat(groups.get(tag).map((row) => ({ row }))));
  }
}

class View {
  constructor(model, el) {
    this.model = model;
    this.table = new Table(model);
    this.drawn = new Map(); // by line, so that a cell stays the same element while it updates
    this.cursor = null;
    this.id = `wb-${Math.random().toString(36).slice(2)}`;
    const root = make("div", "wb wb-matrix", el);
    this.headline = make("div", "headline", root);
    this.lead = make("div", "soft lead", root);
    this.buildToolbar(make("div", "toolbar", root));
    this.grid = make("div", "grid", root);
    setAttributes(this.grid, {
      role: "grid",
      tabindex: 0,
      "aria-label": "Results by case and variant",
      "data-lm-suppress-shortcuts": true, // or JupyterLab takes the arrow keys
    });
    this.head = make("div", "line head", this.grid);
    this.body = make("div", "body", this.grid);
    this.head.role = "row";
    this.body.role = "rowgroup";
    this.foot = make("div", "soft foot", root);
    this.grid.onscroll = () => this.drawRows(false);
    this.grid.onkeydown = (event) => this.onKey(event);
    this.body.onpointerdown = (event) => {
      const cell = event.target.closest("[data-status]");
      if (cell) this.select(cell.position);
    };
    this.update();
  }

  buildToolbar(bar) {
    const choice = (label, options) => {
      const select = make("select", "", bar);
      select.ariaLabel = label;
      for (const option of options) make("option", "", select, option);
      return select;
    };
    const filter = choice("Filter", ["All cases", "Failures", "Regressions", "Disagreements", "Errors"]);
    this.offer = (name) =>
      [...filter.options].some(({ value }) => value === name) || make("option", "", filter, name);
    const sort = choice("Sort", ["Suite order", "Regressions first", "Hardest first", "By id"]);
    const search = make("input", "", bar);
    setAttributes(search, { type: "search", placeholder: "Search", "aria-label": "Search" });
    const label = make("label", "", bar);
    const grouped = Object.assign(make("input", "", label), { type: "checkbox" });
    label.append("Group by tag");
    this.wishes = () =>
      ({ filter: filter.value, sort: sort.value, search: search.value, grouped: grouped.checked, picked: this.picked });
    this.chip = Object.assign(make("button", "chip", bar), { hidden: true, onclick: () => this.pick(null) });
    bar.oninput = () => {
      this.grid.scrollTop = 0;
      this.update();
    };
  }

  /** Show only the cases behind a figure. */
  pick(figure) {
    this.picked = figure && new Set(figure.dataset.rows.split(" ").map((row) => this.table.ids[row]));
    Object.assign(this.chip, { hidden: !figure, textContent: `${figure?.title} ✕` });
    this.grid.scrollTop = 0;
    this.update();
  }

  update() {
    const { table } = this;
    for (const { classes } of table.columns) Object.keys(classes).forEach((name) => this.offer(CLASS + name));
    this.lines = table.lines(this.wishes());
    const [variant, id] = this.model.get("selected");
    if (table.ids[this.lines[this.cursor?.line]?.row] !== id) {
      this.cursor = { line: this.lines.findIndex(({ row }) => table.ids[row] === id) };
    }
    const column = table.columns.findIndex(({ name }) => name === variant);
    this.cursor = this.cursor?.line >= 0 && column >= 0 ? { ...this.cursor, column } : null;
    [this.headline.textContent, this.lead.textContent] = table.headline;
    const total = table.ids.length.toLocaleString("en");
    const shown = table.matching < table.ids.length ? `${table.matching.toLocaleString("en")} of ` : "";
    const key = [...table.statuses, ...table.changes].map(([name, glyph]) => `${glyph}\u00a0${name}`);
    this.foot.textContent = [`Cases: ${shown}${total}`, ...key].join("   ");
    this.grid.style.setProperty("--columns", table.columns.length);
    setAttributes(this.grid, { "aria-rowcount": this.lines.length + 1 });
    this.body.style.height = `${Math.max(this.lines.length, 1) * ROW}px`;
    this.drawHead();
    this.drawRows();
  }

  drawHead() {
    this.head.replaceChildren();
    make("div", "case soft", this.head, "Case").role = "columnheader";
    for (const column of this.table.columns) {
      const head = make("div", "", this.head);
      head.role = "columnheader";
      const title = make("div", "title", head);
      make("b", "", title, column.name).title = column.name;
      if (column.winner) make("span", "badge winner", title, "★ winner");
      if (column.baseline) make("span", "badge", title, "baseline");
      make("div", "rate", head, column.rate);
      make("div", "", make("div", "bar", head)).style.width = `${100 * column.share}%`;
      for (const fact of column.facts) make("div", "soft fact", head, fact).title = fact;
    }
  }

  drawRows(changed = true) {
    const all = this.lines.length <= DRAW_ALL;
    const top = Math.floor(this.grid.scrollTop / ROW);
    const first = all ? 0 : Math.max(0, top - MARGIN);
    const end = Math.min(this.lines.length, all ? DRAW_ALL : top + 24 + MARGIN);
    for (const [line, node] of this.drawn) {
      if (line < first || line >= end || node.children.length !== this.table.columns.length + 1) {
        node.remove();
        this.drawn.delete(line);
      }
    }
    for (let line = end - 1; line >= first; line--) {
      if (this.drawn.has(line) && !changed) continue;
      if (!this.drawn.has(line)) {
        const node = make("div", "line");
        node.style.top = `${line * ROW}px`;
        setAttributes(node, { role: "row", "aria-rowindex": line + 2 });
        make("div", "case", node).role = "rowheader";
        for (const _ of this.table.columns) make("div", "", node).role = "gridcell";
        this.body.insertBefore(node, this.drawn.get(line + 1) ?? null);
        this.drawn.set(line, node);
      }
      this.drawLine(this.drawn.get(line), line);
    }
    const { cursor } = this;
    setAttributes(this.grid, { "aria-activedescendant": cursor ? `${this.id}-here` : undefined });
  }

  drawLine(node, line) {
    const { table, cursor } = this;
    const { row, tag, rows } = this.lines[line];
    const [label, ...cells] = node.children;
    node.classList.toggle("group", Boolean(rows));
    label.textContent = rows ? tag : table.labels[row] || table.ids[row];
    label.title = rows ? tag : `${table.ids[row]}: ${table.labels[row]}`;
    table.columns.forEach((column, index) => {
      const cell = cells[index];
      const [status, glyph] = rows ? [] : table.status(column, row);
      const [change, arrow] = rows ? [] : table.change(column, row);
      const here = cursor?.line === line && cursor.column === index;
      const tally = (wanted) => rows.filter((r) => table.status(column, r)[0] === wanted).length;
      const text = rows ? `${tally("pass")} of ${tally("pass") + tally("fail")}` : column.captions[row];
      cell.position = { line, column: index };
      setAttributes(cell, {
        class: [status, change].join(" "),
        id: here ? `${this.id}-here` : undefined,
        title: status && [status, change, text].filter(Boolean).join(", "),
        "aria-selected": here,
        "data-variant": status && column.name,
        "data-case": table.ids[row],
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

  onKey(event) {
    const far = this.lines.length;
    const move = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [0, 0],
      PageUp: [-15, 0], PageDown: [15, 0], Home: [-far, 0], End: [far, 0],
    }[event.key];
    if (!move || !far || (event.key === "Enter" && event.shiftKey)) return;
    event.preventDefault();
    event.stopPropagation();
    const within = (value, size) => Math.max(0, Math.min(size - 1, value));
    let line = within(this.cursor ? this.cursor.line + move[0] : 0, far);
    if (this.lines[line].rows) line += move[0] < 0 && line > 0 ? -1 : 1;
    const column = within(this.cursor ? this.cursor.column + move[1] : 0, this.table.columns.length);
    const room = this.grid.clientHeight - this.head.offsetHeight - ROW;
    this.grid.scrollTop = Math.min(line * ROW, Math.max(this.grid.scrollTop, line * ROW - room));
    this.select({ line, column });
    this.drawn.get(line)?.children[column + 1].scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  select(position) {
    this.cursor = position;
    const { columns, ids } = this.table;
    this.model.set("selected", [columns[position.column].name, ids[this.lines[position.line].row]]);
    this.model.save_changes();
    this.drawRows();
  }
}

/** The static copy in the next output is for when there is no kernel. Keep it off the live page. */
function hideSnapshot(className) {
  const snapshots = document.getElementsByClassName(className);
  const empty = () => {
    for (const snapshot of snapshots) {
      if (!snapshot.firstChild) continue;
      snapshot.replaceChildren();
      snapshot.closest(".jp-OutputArea-child")?.style.setProperty("display", "none");
    }
  };
  const observer = new MutationObserver(empty);
  observer.observe(document.body, { childList: true, subtree: true });
  empty();
  return () => observer.disconnect();
}

export default {
  render({ model, el }) {
    const view = new View(model, el);
    let stale = false;
    const redraw = (everything) => () => {
      if (everything) stale = true;
      queueMicrotask(() => {
        if (stale) view.table.read();
        else view.table.readNews();
        stale = false;
        view.update();
      });
    };
    model.on("change:rows", redraw(true));
    model.on("change:columns", redraw(true));
    model.on("change:news", () => redraw(!model.get("news"))());
    const onClick = ({ target }) => {
      const figure = target.closest("[data-rows]");
      if (figure?.closest(".wb-app")?.contains(el)) view.pick(figure);
    };
    document.addEventListener("click", onClick);
    const stopHiding = hideSnapshot(model.get("snapshot_class"));
    return () => {
      stopHiding();
      document.removeEventListener("click", onClick);
    };
  },
};
