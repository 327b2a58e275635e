// Draws one case, with every variant's answer side by side.

/**
 * @typedef {object} Mark
 * @property {string} grader
 * @property {string} status
 * @property {string} [score]
 * @property {string} [reason]
 * @property {string} [more]
 * @property {string[][]} [fields] each a path, a status, what was expected and what came
 *
 * @typedef {object} Answer
 * @property {string} variant
 * @property {string} status
 * @property {boolean} [baseline]
 * @property {string} [against] the variant that it is compared with, if not the baseline
 * @property {string} [change]
 * @property {boolean} [unanswered]
 * @property {string} [output]
 * @property {string} [cut]
 * @property {string} [reason]
 * @property {string} [thinking]
 * @property {string} [printed]
 * @property {string} [facts]
 * @property {Mark[]} [marks]
 * @property {string} [tally]
 * @property {string[][]} [repeats]
 * @property {string} [talk] HTML from our own template, which escapes every text
 * @property {string[][]} [prompt]
 * @property {string} [note]
 * @property {string} [label]
 *
 * @typedef {object} CaseData
 * @property {string} id
 * @property {string} [about]
 * @property {string} [input]
 * @property {string} [expected]
 * @property {Answer[]} answers
 * @property {Picture[]} [files]
 * @property {string} [picked] the variant whose cell was chosen
 * @property {{labels: string[], locked: boolean, problem: string, expected: string, refusals: number}} [editing]
 *
 * @typedef {object} CaseHost
 * @property {(step: number) => void} [walk]
 * @property {(action: Record<string, string>) => void} [act]
 * @property {() => void} [close]
 */

/** @type {Record<string, string>} */
const SIGNS = { pass: "✓", fail: "✗", error: "!", ungraded: "–", pending: "…", right: "✓" };

class CaseView {
  /** @param {HTMLElement} parent @param {CaseHost} host */
  constructor(parent, host) {
    this.host = host;
    this.root = make("div", "wb wb-case", parent);
    this.caseId = "";
    this.refusals = 0;
    this.pause = 0; // the timer that sends what is being typed
    setAttributes(this.root, { tabindex: 0, "aria-label": "The open case" });
    keepKeys(this.root);
    this.root.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
      if (!step || !host.walk || hit(event, "input, textarea")) return;
      event.preventDefault();
      host.walk(step);
    };
  }

  /**
   * What is being typed, and what is unfolded, outlast a redraw.
   * @param {CaseData | null} data
   */
  show(data) {
    const { root } = this;
    const same = data?.id === this.caseId;
    const active = /** @type {HTMLInputElement | null} */ (root.querySelector(":focus"));
    const open = Array.from(root.querySelectorAll("details"), (each) => each.open);
    if (active && same) active.onchange = null; // its text goes on in its successor
    else if (active) root.focus({ preventScroll: true });
    root.replaceChildren();
    this.caseId = data?.id ?? "";
    root.hidden = !root.classList.toggle("detail", Boolean(data));
    if (!data) return;
    const wasRefused = this.refusals !== (this.refusals = data.editing?.refusals ?? 0);
    this.drawCase(data);
    if (!same) return;
    root.querySelectorAll("details").forEach((each, index) => (each.open = open[index] ?? each.open));
    const controls = /** @type {HTMLInputElement[]} */ (Array.from(root.querySelectorAll("[data-key]")));
    const heir = active && controls.find(({ dataset }) => dataset.key === active.dataset.key);
    if (active) (heir ?? root).focus({ preventScroll: true });
    if (heir && active.matches("input, textarea") && !wasRefused) {
      heir.value = active.value;
      heir.setSelectionRange(active.selectionStart, active.selectionEnd);
    }
  }

  /** @param {CaseData} data */
  drawCase(data) {
    const { root, host } = this;
    const { walk, close } = host;
    const top = make("div", "top", root);
    make("b", "headline", top, data.id);
    make("span", "soft", top, data.about ?? "");
    if (walk) this.link(top, "↑ Previous failure", "", () => walk(-1));
    if (walk) this.link(top, "↓ Next failure", "", () => walk(1));
    if (close) button(top, "", "Close", close);
    const asked = make("div", "pair asked", root);
    const input = make("div", "", asked);
    make("div", "heading", input, "Input");
    for (const file of data.files ?? []) picture(input, file);
    make("div", "text plain", input, data.input ?? "");
    if (data.expected || data.editing) this.drawExpected(make("div", "", asked), data);
    const isRoomy = data.answers.some(({ talk, marks }) => talk || marks?.some(({ fields }) => fields));
    const answers = make("div", isRoomy ? "answers roomy" : "answers", root);
    const named = (/** @type {string | undefined} */ name) => data.answers.find(({ variant }) => variant === name);
    const usual = data.answers.find((answer) => answer.baseline && !answer.against);
    const baseline = named(named(data.picked)?.against) ?? usual;
    const others = data.answers.filter((answer) => answer !== baseline);
    const picked = others.find(({ variant }) => variant === data.picked);
    if (picked && others.length > 2) others.unshift(...others.splice(others.indexOf(picked), 1));
    const rival = picked ?? others[others.length - 1];
    if (baseline) this.drawAnswer(answers, baseline, rival, data);
    for (const answer of others) this.drawAnswer(answers, answer, named(answer.against) ?? usual, data);
    if (!data.editing) return;
    const labels = Object.assign(make("datalist", "", root), { id: `wb-labels-${Math.random()}` });
    labels.append(...data.editing.labels.map((label) => new Option(label)));
    root.querySelectorAll("[placeholder='Failure label']").forEach((box) => box.setAttribute("list", labels.id));
    if (!data.editing.locked) this.link(root, "Remove this case", "", () => host.act?.({ do: "remove", case: data.id }));
  }

  /** @param {HTMLElement} parent @param {CaseData} data */
  drawExpected(parent, { id, expected, editing }) {
    make("div", "heading", parent, "Expected");
    if (!editing) return make("div", "text plain", parent, expected);
    const box = this.field(make("textarea", "", parent), "Expected value", editing.expected, (text) =>
      this.host.act?.({ do: "expected", case: id, text }));
    box.disabled = editing.locked;
    setAttributes(box, { "aria-invalid": Boolean(editing.problem) });
    if (editing.problem) make("div", "wb-problem", parent, editing.problem);
  }

  /** @param {HTMLElement} parent @param {Answer} answer @param {Answer | undefined} other @param {CaseData} data */
  drawAnswer(parent, answer, other, data) {
    const { variant, status, change } = answer;
    const card = make("div", variant === data.picked ? "answer picked" : "answer", parent);
    card.dataset.answerOf = variant;
    const name = make("div", "name", card);
    make("b", "", name, variant);
    make("span", `badge ${change ?? status}`, name, `${SIGNS[status]} ${change ?? status}`);
    if (answer.baseline) make("span", "badge", name, "baseline");
    if (answer.unanswered) make("div", `text ${status}`, card, answer.reason ?? "Not run yet.");
    else this.drawOutput(make("div", `text ${status}`, card), answer, other);
    if (answer.cut) make("div", "soft small", card, answer.cut);
    if (answer.reason && !answer.unanswered) make("div", "small", card, answer.reason);
    for (const mark of answer.marks ?? []) this.drawMark(card, mark);
    if (answer.talk) make("div", "", card).innerHTML = answer.talk;
    this.folded(card, answer.tally ?? "", answer.repeats?.map(([tone, text]) => [tone, `${SIGNS[tone]} ${text}`]));
    this.folded(card, "Thinking, not graded", answer.thinking ? [["plain", answer.thinking]] : undefined);
    this.folded(card, "Printed by your code", answer.printed ? [["plain", answer.printed]] : undefined);
    const sent = answer.prompt?.map(([role, text]) => ["plain", `${role}: ${text}`]) ?? [];
    this.folded(card, sent.length ? "Prompt and usage" : "Usage", answer.facts ? [...sent, ["soft", answer.facts]] : sent);
    this.drawNote(card, answer, data);
  }

  /** @param {HTMLElement} box @param {Answer} answer @param {Answer | undefined} other */
  drawOutput(box, { output = "", baseline }, other) {
    if (!other || other.unanswered) return box.append(output);
    const runs = baseline ? wordDiff(output, other.output ?? "")[0] : wordDiff(other.output ?? "", output)[1];
    for (const [text, differs] of runs) {
      if (differs) make(baseline ? "del" : "ins", "", box, text);
      else box.append(text);
    }
  }

  /** @param {HTMLElement} card @param {Mark} mark */
  drawMark(card, { grader, status, score, reason, more, fields }) {
    const line = make("div", `mark ${status}`, card);
    make("span", "glyph", line, SIGNS[status]);
    make("b", "", line, grader);
    make("span", "soft", line, ` ${score ?? ""} `);
    line.append(reason ?? "");
    if (more) make("div", "soft", line, more);
    if (!fields) return;
    const table = make("table", "figures", make("div", "wide", line));
    const head = make("tr", "", make("thead", "", table));
    for (const title of ["Field", "Expected", "Got"]) make("th", "", head, title);
    const body = make("tbody", "", table);
    for (const [path, verdict, expected, got] of fields) {
      const row = make("tr", "", body);
      make("th", "", row, `${SIGNS[verdict] ?? SIGNS.fail} ${path}`);
      make("td", "", row, expected);
      make("td", verdict === "right" ? "pass" : "fail", row, verdict === "missing" ? verdict : got);
    }
  }

  /** @param {HTMLElement} card @param {Answer} answer @param {CaseData} data */
  drawNote(card, { variant, status, unanswered, note = "", label = "" }, { id, editing }) {
    const { act } = this.host;
    if (!editing || !act) {
      if (note || label) make("div", "note", card, [label, note].filter(Boolean).join(": "));
      return;
    }
    if (!unanswered && !editing.locked) {
      this.link(card, "Use this answer as expected", variant, () => act({ do: "adopt", case: id, variant }));
    }
    if (status === "pending") return;
    for (const [part, title, text] of [["text", "Note", note], ["label", "Failure label", label]]) {
      const send = (/** @type {string} */ value) => act({ do: "note", case: id, variant, part, value });
      this.field(make("input", "", card), `${title} on ${variant}`, text, send).placeholder = title;
    }
  }

  /**
   * A box whose text is sent when it is left, or after a pause.
   * @template {HTMLInputElement | HTMLTextAreaElement} Box
   * @param {Box} box @param {string} name @param {string} text @param {(text: string) => void} send
   */
  field(box, name, text, send) {
    setAttributes(box, { "aria-label": name, "data-key": name });
    box.value = text;
    box.dataset.sent = box.value;
    box.onchange = () => {
      if (box.value !== box.dataset.sent) send((box.dataset.sent = box.value));
    };
    box.oninput = () => {
      clearTimeout(this.pause);
      this.pause = window.setTimeout(() => this.root.querySelector(":focus")?.dispatchEvent(new Event("change")), 1200);
    };
    box.onblur = (event) => box.onchange?.(event); // text that was carried over fires no change
    return box;
  }

  /** @param {HTMLElement} parent @param {string} text @param {string} of @param {() => void} action */
  link(parent, text, of, action) {
    button(parent, "link", text, action).dataset.key = `${text} ${of}`;
  }

  /** @param {HTMLElement} parent @param {string} title @param {string[][]} [texts] each with its tone */
  folded(parent, title, texts) {
    if (!texts?.length) return;
    const details = make("details", "", parent);
    make("summary", "", details, title);
    for (const [tone, text] of texts) make("div", `text ${tone}`, details, text);
  }
}
