/**
 * Make a double click one action, even if its first click put another button under the pointer.
 * A button with `data-repeats`, such as Undo, takes every click of a series that began on it.
 */
export function guardClicks(root: HTMLElement): void {
  let first: Element | null = null;
  const guard = (event: MouseEvent) => {
    const button = (event.target as Element).closest("button");
    if (event.detail <= 1) {
      first = button;
    } else if (button && !(button === first && button.hasAttribute("data-repeats"))) {
      event.stopPropagation();
      event.preventDefault();
    }
  };
  root.addEventListener("click", guard, { capture: true });
}
