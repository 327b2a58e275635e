// The renderer in JupyterLab, where the kernel has the texts.

/**
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, handler: (message?: any) => void) => void} on
 * @property {(message: unknown) => void} send
 * @property {any} [widget_manager]
 */

/** @param {{model: Model, el: HTMLElement}} view */
function render({ model, el }) {
  return model.get("part") === "matrix" ? renderMatrix(model, el) : renderCase(model, el);
}

/** @param {Model} model @param {HTMLElement} el */
function renderCase(model, el) {
  const walk = (/** @type {number} */ detail) => el.dispatchEvent(new CustomEvent("wb-walk", { detail, bubbles: true }));
  const view = new CaseView(el, model.get("walks") ? { walk, act: (action) => model.send(action) } : {});
  const show = () => view.show(JSON.parse(model.get("data")));
  model.on("change:data", show);
  show();
}

/** @param {Model} model @param {HTMLElement} el */
function renderMatrix(model, el) {
  /** @param {string} name @param {unknown} value */
  const tell = (name, value) => {
    model.set(name, value);
    model.save_changes();
  };
  const read = reader(model);
  const app = () => el.closest(".wb-app");
  let data = read(true);
  const matrix = new MatrixView(el, data, {
    drawAll: 150,
    filtered: (rows) => tell("filtered", JSON.stringify(rows)),
    search: (words) => tell("query", words),
    select(variant, row, opens) {
      model.send({ variant, case: data.ids[row] });
      if (opens) el.closest(".wb-main")?.scrollIntoView({ block: "nearest" });
    },
  });
  matrix.search.value = model.get("query");
  let stale = false;
  const redraw = (/** @type {boolean} */ whole) => {
    stale ||= whole;
    queueMicrotask(() => {
      matrix.table = new Table((data = read(stale)));
      stale = false;
      matrix.showMatches(JSON.parse(model.get("matches")));
    });
  };
  for (const name of ["rows", "columns", "thumbnails"]) model.on(`change:${name}`, () => redraw(true));
  model.on("change:news", () => redraw(!model.get("news")));
  model.on("change:matches", () => redraw(false));
  model.on("change:snapshot", () => keepSnapshot(model));
  redraw(false);
  const leaving = new AbortController();
  /** @param {string} type @param {(event: Event) => void} handle */
  const listen = (type, handle) => document.addEventListener(
    type, (event) => hit(event, ".wb-app") === app() && handle(event), { signal: leaving.signal });
  listen("click", (event) => {
    const figure = hit(event, "[data-rows]");
    if (figure) matrix.pick(figure);
  });
  listen("wb-walk", (event) => matrix.walk(/** @type {CustomEvent} */ (event).detail));
  const observer = hideSnapshot(model.get("snapshot_class"));
  return () => {
    leaving.abort();
    observer.disconnect();
  };
}

/**
 * During a run, `news` has the columns with only the answers that changed.
 * @param {Model} model
 */
function reader(model) {
  /** @type {MatrixData} */
  let data;
  let rows = "";
  return (/** @type {boolean} */ whole) => {
    if (rows !== (rows = model.get("rows"))) data = JSON.parse(rows);
    if (whole) data = { ...data, columns: JSON.parse(model.get("columns")), thumbnails: JSON.parse(model.get("thumbnails")) };
    if (!model.get("news")) return data;
    const columns = JSON.parse(model.get("news")).map((/** @type {Column} */ column, /** @type {number} */ index) =>
      ({ ...column, answers: Object.assign(data.columns[index]?.answers ?? [], column.answers) }));
    return (data = { ...data, columns });
  };
}

/**
 * The static copy in the next output is for when there is no kernel.
 * @param {string} className
 */
function hideSnapshot(className) {
  const snapshots = document.getElementsByClassName(className);
  const empty = () => {
    for (const snapshot of Array.from(snapshots)) {
      if (!snapshot.firstChild) continue;
      snapshot.replaceChildren();
      /** @type {HTMLElement | null} */ (snapshot.closest(".jp-OutputArea-child"))?.style.setProperty("display", "none");
    }
  };
  const observer = new MutationObserver(empty);
  observer.observe(document.body, { childList: true, subtree: true });
  empty();
  return observer;
}

/**
 * After a reload, JupyterLab drops the kernel's updates of an output, so this makes them.
 * @param {Model} model
 */
function keepSnapshot(model) {
  const [data, mark] = [JSON.parse(model.get("snapshot")), model.get("snapshot_class")];
  for (const { outputs } of model.widget_manager?.context?.model.cells ?? []) {
    for (let index = 0; index < (outputs?.length ?? 0); index++) {
      const html = String(outputs.get(index).data["text/html"]);
      if (!html.includes(mark) || html === data["text/html"]) continue;
      outputs.set(index, { output_type: "display_data", data, metadata: {} });
    }
  }
}
