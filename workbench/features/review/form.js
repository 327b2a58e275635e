// The rating form. It shows as saved only what the kernel has said that it stored.

/**
 * @typedef {{verdict?: string, note?: string, scores?: Record<string, number>, criteria?: Record<string, string>}} Rated
 * @typedef {{id: string, texts: string[], criteria: string[][]}} RatingItem
 * @typedef {{view: string, number: number, problem?: string, ratings?: Record<string, Rated>}} RatingReply
 */

const PATIENCE = 6000; // milliseconds for the kernel to answer
const NO_KERNEL = "Not saved: the kernel does not answer. If it has restarted, run this cell again.";

class RatingView {
  /** @param {Model} model @param {HTMLElement} el */
  constructor(model, el) {
    this.model = model;
    /** @type {{items: RatingItem[], guide: [string, string, string[]][], rater: string, key: string}} */
    this.sheet = model.get("sheet");
    this.view = String(Math.random());
    this.memory = `wb-rater-${this.sheet.key}`;
    this.rater = "";
    this.problem = "";
    this.index = 0;
    this.row = 0;
    this.sent = 0;
    this.opening = 0; // the request that asked for this rater's ratings
    this.decided = -1; // the item that has just been failed
    /** @type {Record<string, Rated> | null} null until the kernel has told */
    this.ratings = null;
    /** @type {Map<number, number>} the timer of each request that has no answer yet */
    this.waiting = new Map();
    const root = make("div", "wb wb-review mathjax_ignore", el);
    const top = make("div", "top", root);
    this.count = make("div", "headline", top);
    this.status = make("span", "soft saved", top);
    this.name = make("input", "", make("label", "soft", top, "Rater "));
    this.form = Object.assign(make("div", "form", root), { tabIndex: 0 });
    this.note = Object.assign(make("input", "remark", root), { placeholder: "Note" });
    setAttributes(this.note, { "aria-label": "Note" });
    make("div", "soft", root, "1–5 score · P pass · F fail, then a note and Enter · ↑↓ row · ←→ item");
    keepKeys(root);
    this.wire();
    this.open(sessionStorage.getItem(this.memory) ?? this.sheet.rater);
  }

  wire() {
    this.form.onkeydown = (event) => this.onKey(event);
    this.note.onblur = () => this.saveNote();
    this.name.onchange = () => this.rename();
    this.name.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) this.form.focus();
    };
    this.note.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      this.form.focus();
      if (this.decided === this.index) this.go(this.index + 1);
    };
    this.model.on("msg:custom", (reply) => reply.view === this.view && this.receive(reply));
  }

  rename() {
    sessionStorage.setItem(this.memory, this.name.value.trim());
    this.open(this.name.value.trim());
  }

  /** @param {string} rater */
  open(rater) {
    this.name.value = this.rater = rater;
    this.ratings = null;
    if (rater) this.opening = this.ask({});
    this.draw();
  }

  /** @param {object} request */
  ask(request) {
    const number = ++this.sent;
    this.waiting.set(number, window.setTimeout(() => {
      this.problem = NO_KERNEL;
      this.draw();
    }, PATIENCE));
    try {
      this.model.send({ ...request, view: this.view, number, rater: this.rater });
    } catch {
      this.problem = NO_KERNEL;
    }
    return number;
  }

  /** @param {RatingReply} reply */
  receive({ number, problem, ratings }) {
    clearTimeout(this.waiting.get(number));
    this.waiting.delete(number);
    if (number < this.opening) return;
    this.problem = problem ? `Not saved: ${problem}` : "";
    this.ratings = ratings ?? this.ratings;
    if (number > this.opening) return this.draw();
    this.go(Math.max(0, this.sheet.items.findIndex(({ id }) => !ratings?.[id]?.verdict)));
  }

  get isStuck() {
    return !this.ratings || (Boolean(this.problem) && this.waiting.size > 0);
  }

  /** @param {Rated} change */
  save(change) {
    if (!this.rater) this.name.focus();
    if (this.isStuck) return false;
    this.ask({ item: this.sheet.items[this.index].id, change });
    this.drawStatus();
    return !this.isStuck;
  }

  saveNote() {
    if (this.note.value === this.note.defaultValue || !this.save({ note: this.note.value })) return;
    this.note.defaultValue = this.note.value;
    this.drawStatus();
  }

  /** @param {number} to */
  go(to) {
    this.index = Math.max(0, Math.min(this.sheet.items.length - 1, to));
    this.row = 0;
    this.decided = -1;
    this.note.value = this.note.defaultValue = this.rated.note ?? "";
    this.draw();
  }

  get rated() {
    return this.ratings?.[this.sheet.items[this.index]?.id] ?? {};
  }

  /** The dimensions and then the criteria. */
  get rows() {
    return this.sheet.guide.length + (this.sheet.items[this.index]?.criteria.length ?? 0);
  }

  /** @param {number} row @param {Rated} change */
  answer(row, change) {
    if (this.save(change)) this.row = Math.min(row + 1, this.rows - 1);
    this.draw();
  }

  /**
   * A failure waits for its note.
   * @param {string} verdict
   */
  decide(verdict) {
    if (!this.save({ verdict })) return;
    if (verdict === "pass") return this.go(this.index + 1);
    this.decided = this.index;
    this.draw();
    this.note.focus();
  }

  drawStatus() {
    const settled = this.sent > this.opening ? "Saved" : "";
    const work = this.waiting.size ? (this.ratings ? "Saving…" : "Loading…") : settled;
    this.status.textContent = this.rater ? this.problem || work : "Enter your name to start.";
    this.status.classList.toggle("note", Boolean(this.problem));
  }

  draw() {
    const { form, rated, sheet: { items, guide } } = this;
    const item = items[this.index];
    const done = items.filter(({ id }) => this.ratings?.[id]?.verdict).length;
    this.count.textContent = item ? `Item ${this.index + 1} of ${items.length} · ${done} rated` : "Nothing to rate";
    this.drawStatus();
    this.note.disabled = !item || this.isStuck;
    this.note.placeholder = this.decided === this.index ? "Why does it fail? Enter goes on." : "Note";
    if (!item) return;
    if (form.dataset.item !== item.id) this.build(item);
    form.querySelectorAll(".dimension").forEach((block, row) => block.classList.toggle("marked", row === this.row));
    const chosen = [
      ...guide.map(([title]) => (rated.scores?.[title] ?? 0) - 1),
      ...item.criteria.map(([label]) => ["pass", "fail"].indexOf(rated.criteria?.[label] ?? "")),
      ["", "pass", "fail"].indexOf(rated.verdict ?? "none"),
    ];
    form.querySelectorAll(".choices").forEach((choices, row) => Array.from(choices.children)
      .forEach((choice, index) => setAttributes(choice, { "aria-pressed": index === chosen[row] })));
  }

  /** @param {RatingItem} item */
  build(item) {
    const { form, sheet: { guide } } = this;
    form.dataset.item = item.id;
    form.replaceChildren();
    ["Input", "Expected", "Output"].forEach((title, i) => {
      if (!item.texts[i] && i < 2) return;
      make("div", "soft", form, title);
      make("div", "text plain", form, item.texts[i]);
    });
    guide.forEach(([title, question, levels], row) => this.choices(title, question,
      levels.map((meaning, i) => [`${i + 1} ${meaning}`, () => this.answer(row, { scores: { [title]: i + 1 } })])));
    item.criteria.forEach(([label, question], i) => this.choices(label, question,
      [["1 Met", "pass"], ["2 Not met", "fail"]].map(([text, verdict]) =>
        [text, () => this.answer(guide.length + i, { criteria: { [label]: verdict } })])));
    this.choices("", "", [
      ["← Previous", () => this.go(this.index - 1)],
      ["✓ Pass", () => this.decide("pass")],
      ["✗ Fail", () => this.decide("fail")],
      ["Next →", () => this.go(this.index + 1)],
    ]);
  }

  /** @param {string} title @param {string} question @param {[string, () => void][]} options */
  choices(title, question, options) {
    const block = make("div", "dimension", this.form);
    if (title) make("span", "soft", make("b", "", block, `${title} `), question);
    const choices = make("div", "choices", block);
    for (const [text, act] of options) {
      Object.assign(make("button", "", choices, text), { tabIndex: -1 }).onclick = ({ detail }) => {
        if (detail > 1) return; // the rest of a double click, which may land on an unseen item
        this.form.focus();
        act();
      };
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const mark = (/** @type {number} */ step) => () => {
      this.row = (this.row + step + this.rows) % this.rows;
      this.draw();
    };
    const choices = this.form.querySelectorAll(".choices")[this.row]?.querySelectorAll("button");
    /** @type {Record<string, () => void>} */
    const keys = {
      p: () => this.decide("pass"), f: () => this.decide("fail"), arrowup: mark(-1), arrowdown: mark(1),
      arrowleft: () => this.go(this.index - 1), arrowright: () => this.go(this.index + 1),
    };
    const act = /^[1-5]$/.test(event.key) ? () => choices?.[Number(event.key) - 1]?.click() : keys[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || !this.sheet.items.length) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || event.key.startsWith("Arrow")) act();
  }
}

/** @param {{model: Model, el: HTMLElement}} view */
function renderRatings({ model, el }) {
  new RatingView(model, el);
}
