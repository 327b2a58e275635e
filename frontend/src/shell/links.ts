import type { Navigation } from "./navigation";

/** Open the case that a clicked link in one of our templates names. */
export function followCaseLinks(event: MouseEvent, navigation: Navigation): void {
  const link = (event.target as Element).closest<HTMLElement>("[data-open-case]");
  if (link?.dataset.openCase === undefined) return;
  event.preventDefault();
  navigation.openCase(link.dataset.openCase);
}
