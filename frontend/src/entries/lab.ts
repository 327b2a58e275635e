/**
 * The JupyterLab extension that `workbench lab` turns on. It runs the workbench's cell as soon as
 * its notebook is open, and folds the code away. It imports nothing, so it needs no webpack: it is
 * the container that JupyterLab looks for under an extension's name.
 */

interface Cell {
  model: {
    sharedModel: { getSource(): string };
    getMetadata(key: string): string[] | undefined;
    outputs?: { length: number };
  };
  inputHidden: boolean;
}

interface NotebookPanel {
  context?: { path: string; ready: Promise<void> };
  sessionContext: { ready: Promise<void>; session?: { kernel?: { id: string } } };
  content: { widgets: Cell[]; activeCellIndex: number };
}

interface Lab {
  restored: Promise<void>;
  commands: { execute(name: string, args?: object): Promise<unknown> };
  shell: { collapseLeft?(): void };
}

async function openWorkbench(lab: Lab): Promise<void> {
  const config = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
  const path = config.workbenchNotebook;
  if (!path) return;
  await lab.restored;
  const panel = (await lab.commands.execute("docmanager:open", { path })) as NotebookPanel;
  lab.shell.collapseLeft?.();
  await panel.context?.ready;
  await panel.sessionContext.ready;

  // Only these two cells run. Any other may be the user's own, and may spend money.
  const cells = panel.content.widgets;
  const workbench = cells.find((cell) =>
    cell.model.sharedModel.getSource().includes("wb.Workbench("),
  );
  if (!workbench) return;
  const parameters = cells.filter((cell) => cell.model.getMetadata("tags")?.includes("parameters"));
  const kernel = `prompt-workbench:${panel.sessionContext.session?.kernel?.id}`;
  if (sessionStorage.getItem(kernel) && workbench.model.outputs?.length) return;
  sessionStorage.setItem(kernel, "has run");
  for (const cell of [...parameters, workbench]) {
    cell.inputHidden = true;
    panel.content.activeCellIndex = cells.indexOf(cell);
    await lab.commands.execute("notebook:run-cell");
  }
}

const plugin = {
  id: "prompt-workbench:open",
  autoStart: true,
  activate: (lab: Lab) => void openWorkbench(lab),
};
const container = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
const page = window as { _JUPYTERLAB?: object };
page._JUPYTERLAB = Object.assign(page._JUPYTERLAB ?? {}, { "prompt-workbench": container });
