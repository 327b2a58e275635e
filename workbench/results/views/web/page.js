// The renderer in a page with no kernel, where every case's texts are at hand.

/** @param {HTMLElement | null} root @param {MatrixData} data @param {() => CaseData[]} readCases */
function showPage(root, data, readCases) {
  const place = /** @type {HTMLElement | null | undefined} */ (root?.querySelector(".plain-matrix"));
  if (!root || !place) return;
  place.replaceChildren();
  place.hidden = false;
  /** @type {CaseData[] | undefined} */
  let read;
  const cases = () => (read ??= readCases());
  const dialog = make("dialog", "", root);
  const opened = new CaseView(dialog, { walk: (step) => matrix.walk(step), close: () => dialog.close() });
  /** @param {CaseData} own @param {number} row */
  const texts = ({ id, about, input, expected, answers }, row) =>
    [id, about, input, expected, data.labels[row], ...answers.flatMap((a) => [a.output ?? a.reason, a.note, a.label])];
  /** @type {MatrixView} */
  const matrix = new MatrixView(place, data, {
    drawAll: 4000 / data.columns.length,
    filtered() {},
    search(words) {
      const holds = (/** @type {number} */ row) => texts(cases()[row], row).join("\n").toLowerCase().includes(words.toLowerCase());
      matrix.showMatches(words ? [...cases().keys()].filter(holds) : null);
    },
    select(picked, row, opens) {
      if (opens || dialog.open) opened.show({ ...cases()[row], picked, files: data.thumbnails[row] });
      if (!opens || dialog.open) return;
      dialog.showModal();
      opened.root.focus();
    },
  });
  matrix.reveal(0, data.columns.length - 1); // on a phone, the newest variant matters most
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  root.addEventListener("click", (event) => {
    const figure = hit(event, "[data-rows]");
    if (figure) matrix.pick(figure);
  });
}
