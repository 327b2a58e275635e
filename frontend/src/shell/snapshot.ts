/** The static copy in the cell's next output, which is for when there is no kernel. */

import type { Model } from "../kernel/mount";

interface Outputs {
  length: number;
  get(index: number): { data: Record<string, unknown> };
  set(index: number, output: object): void;
}

interface NotebookManager {
  context?: { model: { cells: Iterable<{ outputs?: Outputs }> } };
}

/** Hide the copy and keep it up to date, until the returned function is called. */
export function tendSnapshot(model: Model): () => void {
  const copies = document.getElementsByClassName(model.get("snapshot_class"));
  const hide = () => {
    for (const copy of Array.from(copies)) {
      if (!copy.firstChild) continue;
      copy.replaceChildren();
      copy.closest<HTMLElement>(".jp-OutputArea-child")?.style.setProperty("display", "none");
    }
  };
  const observer = new MutationObserver(hide);
  observer.observe(document.body, { childList: true, subtree: true });
  hide();
  model.on("change:snapshot", () => update(model));
  return () => observer.disconnect();
}

/** After a page reload, JupyterLab drops the kernel's updates of an output, so this makes them. */
function update(model: Model): void {
  const data = JSON.parse(model.get("snapshot"));
  const cells = (model.widget_manager as NotebookManager | undefined)?.context?.model.cells ?? [];
  for (const { outputs } of cells) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      const html = String(outputs.get(index).data["text/html"]);
      if (!html.includes(model.get("snapshot_class")) || html === data["text/html"]) continue;
      outputs.set(index, { output_type: "display_data", data, metadata: {} });
    }
  }
}
