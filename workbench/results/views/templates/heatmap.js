// Adds filters and cell details to a static matrix. `details` has each row's texts.
function enhance(root, details) {
  if (!root) return;
  const rows = [...root.querySelectorAll("[role=grid] tbody tr")];
  const heads = [...root.querySelectorAll("[role=grid] thead th")].slice(1);
  const baseline = heads.findIndex((head) => "baseline" in head.dataset);
  const bar = root.querySelector(".filters");
  const dialog = root.querySelector("dialog");
  const has = (row, selector) => row.querySelector(selector);
  const filters = {
    Failures: (row) => has(row, ".fail"),
    Regressions: (row) => has(row, ".regressed"),
    Disagreements: (row) => has(row, ".pass") && has(row, ".fail"),
    Errors: (row) => has(row, ".error"),
  };
  const chip = bar.querySelector(".chip");
  let picked = null;
  const pick = (figure) => {
    picked = figure && new Set(figure.dataset.rows.split(" ").map(Number));
    Object.assign(chip, { hidden: !figure, textContent: `${figure?.title} ✕` });
    bar.oninput();
    bar.scrollIntoView({ block: "nearest" });
  };
  chip.onclick = () => pick(null);
  root.addEventListener("click", ({ target }) => target.closest("[data-rows]") && pick(target.closest("[data-rows]")));
  bar.hidden = false;
  bar.oninput = () => {
    const { value, selectedIndex } = bar.querySelector("select");
    const keep = filters[value] ?? ((row) => !selectedIndex || has(row, `[data-class="${CSS.escape(value)}"]`));
    const words = bar.querySelector("input").value.trim().toLowerCase();
    rows.forEach((row, index) => {
      const text = () => [row.cells[1].dataset.case, ...details[index].filter((_, i) => i < 3 || i % 4 !== 2)].join("\n").toLowerCase();
      row.hidden = !keep(row) || (picked && !picked.has(index)) || (words && !text().includes(words));
    });
  };

  function open(cell) {
    const row = cell.parentElement;
    const [input, expected, tags, ...said] = details[row.sectionRowIndex];
    const { variant, status, change } = cell.dataset;
    const body = dialog.firstElementChild;
    const add = (className, textContent) =>
      body.append(Object.assign(document.createElement("div"), { className, textContent }));
    body.replaceChildren();
    add("headline", [variant, cell.dataset.case, change ?? status].join(" · "));
    add("soft", tags);
    body.append(...[...row.querySelectorAll(".thumb")].map((image) => image.cloneNode()));
    for (const [title, text] of [["Input", input], ["Expected", expected]]) {
      if (!text) continue;
      add("heading", title);
      add("text plain", text);
    }
    for (const column of new Set([cell.cellIndex - 1, baseline])) {
      const [output, reason, thinking, talk] = said.slice(4 * column);
      const side = row.cells[column + 1].dataset;
      add("heading", `${side.variant}${column === baseline ? ", the baseline" : ""}: ${side.status}`);
      add(`text ${side.status}`, output);
      add("soft", reason);
      body.insertAdjacentHTML("beforeend", talk); // from our own template, which escapes every text
      if (!thinking) continue;
      add("soft", "Its thinking, which is not graded:");
      add("text plain", thinking);
    }
    dialog.showModal();
  }

  const grid = root.querySelector("[role=grid]");
  grid.querySelector("td").tabIndex = 0;
  grid.onclick = (event) => event.target.closest("td") && open(event.target.closest("td"));
  grid.onkeydown = (event) => {
    const cell = event.target;
    const shown = rows.filter((row) => !row.hidden);
    const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!move && event.key !== "Enter") return;
    event.preventDefault();
    if (!move) return open(cell);
    const next = shown[shown.indexOf(cell.parentElement) + move[0]]?.cells[cell.cellIndex + move[1]];
    if (next?.tagName === "TD") Object.assign(next, { tabIndex: -1 }).focus();
  };
  dialog.onclick = (event) => event.target.matches("dialog, button") && dialog.close();
}
