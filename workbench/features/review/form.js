// The rating form. Digits score the marked dimension, P and F give the verdict, arrows move.
function make(tag, className, parent, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function render({ model, el }) {
  const root = make("div", "wb wb-review mathjax_ignore", el);
  const top = make("div", "top", root);
  const count = make("div", "headline", top);
  const saved = make("span", "soft saved", top);
  const name = make("input", "", make("label", "soft", top, "Rater "));
  const form = make("div", "form", root);
  const note = Object.assign(make("input", "remark", root), { placeholder: "Note", ariaLabel: "Note" });
  make("div", "soft", root, "1–5 score · P pass · F fail · ↑↓ dimension · ←→ item");
  form.tabIndex = 0;
  form.dataset.lmSuppressShortcuts = true;
  let sheet, index, dimension, sent = model.get("status").received ?? 0;

  function open() {
    sheet = model.get("sheet");
    name.value = sheet.rater;
    go(Math.max(0, sheet.items.findIndex((item) => !item.verdict)));
  }

  function go(to) {
    index = Math.max(0, Math.min(sheet.items.length - 1, to));
    dimension = 0;
    draw();
  }

  function save(changes) {
    if (!sheet.rater) return name.focus();
    const { id, verdict, scores, note } = Object.assign(sheet.items[index], changes);
    model.send({ id, verdict, scores, note, sent: ++sent });
    showStatus();
    return true;
  }

  function score(row, value) {
    if (!save({ scores: { ...sheet.items[index].scores, [sheet.guide[row][0]]: value } })) return;
    dimension = Math.min(row + 1, sheet.guide.length - 1);
    draw();
  }

  const decide = (verdict) => save({ verdict }) && go(index + 1);

  function showStatus() {
    const { received = 0, problem } = model.get("status");
    const waiting = received < sent ? "Saving…" : sent ? "Saved" : "";
    saved.textContent = sheet.rater ? problem || waiting : "Enter your name to start.";
  }

  function button(parent, text, pressed, act) {
    const node = Object.assign(make("button", "", parent, text), { ariaPressed: pressed, tabIndex: -1 });
    node.onclick = () => {
      form.focus();
      act();
    };
  }

  function draw() {
    const item = sheet.items[index];
    const done = sheet.items.filter(({ verdict }) => verdict).length;
    count.textContent = item ? `Item ${index + 1} of ${sheet.items.length} · ${done} rated` : "Nothing to rate";
    showStatus();
    form.replaceChildren();
    if (!item) return;
    note.value = item.note;
    ["Input", "Expected", "Output"].forEach((title, i) => {
      if (!item.texts[i] && i < 2) return;
      make("div", "soft", form, title);
      make("div", "text plain", form, item.texts[i]);
    });
    sheet.guide.forEach(([title, question, levels], row) => {
      const block = make("div", row === dimension ? "dimension marked" : "dimension", form);
      make("span", "soft", make("b", "", block, `${title} `), question);
      const choices = make("div", "choices", block);
      levels.forEach((meaning, i) =>
        button(choices, `${i + 1} ${meaning}`, item.scores[title] === i + 1, () => score(row, i + 1)));
    });
    const choices = make("div", "choices dimension", form);
    button(choices, "← Previous", false, () => go(index - 1));
    button(choices, "✓ Pass", item.verdict === "pass", () => decide("pass"));
    button(choices, "✗ Fail", item.verdict === "fail", () => decide("fail"));
    button(choices, "Next →", false, () => go(index + 1));
  }

  form.onkeydown = (event) => {
    const mark = (step) => () => {
      dimension = (dimension + step + sheet.guide.length) % sheet.guide.length;
      draw();
    };
    const act = /^[1-5]$/.test(event.key) ? () => score(dimension, +event.key) : {
      p: () => decide("pass"), f: () => decide("fail"), arrowup: mark(-1), arrowdown: mark(1),
      arrowleft: () => go(index - 1), arrowright: () => go(index + 1),
    }[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || !sheet.items.length) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  };
  note.onchange = () => save({ note: note.value });
  name.onchange = () => {
    model.set("rater", name.value);
    model.save_changes();
    form.focus();
  };
  model.on("change:sheet", open);
  model.on("change:status", showStatus);
  open();
}

export default { render };
