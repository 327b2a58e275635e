/**
 * Keep JupyterLab from taking keys that are pressed in `root` as its commands, such as M, which
 * turns the cell into Markdown. Its shortcuts match the focused element before any ancestor, so
 * that element itself has to opt out.
 */
export function keepKeys(root: HTMLElement): void {
  root.addEventListener("focusin", ({ target }) => {
    (target as Element).setAttribute("data-lm-suppress-shortcuts", "true");
  });
}
