import "../kit/kit.css";
import "../results/matrix.css";
import "../case/case.css";
import "../page/page.css";
import { render } from "preact";
import { BackendContext } from "../kernel/backend";
import { guardClicks } from "../kit/clicks";
import { keepKeys } from "../kit/keys";
import { PageBackend, type PageCases, type PageData } from "../page/backend";
import { Page } from "../page/Page";
import { followCaseLinks } from "../shell/links";
import { Navigation, NavigationContext } from "../shell/navigation";

/** Replace the plain table in `root` with the matrix. */
export function show(root: HTMLElement | null, data: PageData, readCases: () => PageCases): void {
  const place = root?.querySelector<HTMLElement>(".plain-matrix");
  if (!root || !place) return;
  const navigation = new Navigation();
  place.replaceChildren();
  place.hidden = false;
  keepKeys(place);
  guardClicks(place);
  render(
    <BackendContext.Provider value={new PageBackend(data, readCases)}>
      <NavigationContext.Provider value={navigation}>
        <Page />
      </NavigationContext.Provider>
    </BackendContext.Provider>,
    place,
  );
  const grid = place.querySelector("[role=grid]");
  requestAnimationFrame(() => grid?.scrollTo({ left: grid.scrollWidth })); // to the newest variant

  root.addEventListener("click", (event) => {
    const link = (event.target as Element).closest<HTMLElement>("[data-open-case]");
    if (data.rows.ids.includes(link?.dataset.openCase ?? "")) followCaseLinks(event, navigation);
    const figure = (event.target as Element).closest<HTMLElement>("[data-rows]");
    if (!figure) return;
    const rows = figure.dataset.rows?.split(" ") ?? [];
    navigation.showCases(
      figure.title,
      rows.map((row) => data.rows.ids[Number(row)]),
    );
    place.scrollIntoView({ block: "nearest" });
  });
}
