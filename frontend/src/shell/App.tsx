/** The live workbench. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Analysis } from "../analysis/Analysis";
import { Cases } from "../cases/Cases";
import { Graders } from "../graders/Graders";
import { useBackend } from "../kernel/backend";
import { ConnectionNotices } from "../kernel/mount";
import { Notice } from "../kit/Notice";
import { Prompts } from "../prompts/Prompts";
import { Results } from "../results/Results";
import { Problems } from "./Changes";
import { Header } from "./Header";
import { followCaseLinks } from "./links";
import { Navigation, NavigationContext, type Place } from "./navigation";
import { useSession } from "./session";

const SCREENS = { Results, Prompts, Cases, Graders, Analysis };
/** The parts of a draft whose problems each place marks in its own fields. */
const MARKED_IN: Record<Place, string[]> = {
  Results: ["cases"],
  Prompts: ["variants"],
  Cases: ["cases", "added"],
  Graders: ["graders", "judge"],
  Analysis: [],
};

export function App() {
  const backend = useBackend();
  const session = useSession();
  const root = useRef<HTMLDivElement>(null);
  const [navigation] = useState(() => new Navigation());
  const [isExpanded, setExpanded] = useState(false);

  // Only the browser's top layer is outside JupyterLab's panels, and a popover is in it.
  useLayoutEffect(() => {
    const app = root.current;
    if (!app || !isExpanded) return;
    const leave = (event: KeyboardEvent) => {
      if (event.key === "Escape" && !event.defaultPrevented) setExpanded(false);
    };
    app.popover = "manual";
    app.showPopover();
    document.addEventListener("keydown", leave);
    return () => {
      app.popover = null;
      document.removeEventListener("keydown", leave);
    };
  }, [isExpanded]);
  useEffect(() => {
    if (session?.is_replaced) setExpanded(false);
  }, [session?.is_replaced]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey)) return;
    const key = event.key.toLowerCase();
    const isInText = (event.target as Element).closest("input, textarea, [contenteditable]");
    if (key === "s") backend.act("save");
    else if (key === "z" && !isInText) backend.act(event.shiftKey ? "redo" : "undo");
    else return;
    event.preventDefault();
  };

  if (session?.is_replaced) {
    return <Notice tone="info">This suite has been opened again, with your edits.</Notice>;
  }
  const place = navigation.place.value;
  const Screen = SCREENS[place];
  // A line up here for a field's problem would move that field while it is being typed in.
  const problems = session?.problems.filter(
    ({ part, has_field, is_conflict }) =>
      is_conflict || !(has_field && MARKED_IN[place].includes(part)),
  );
  return (
    <NavigationContext.Provider value={navigation}>
      <section
        ref={root}
        class="wb-app"
        aria-label="Prompt Workbench"
        tabIndex={-1}
        onKeyDown={onKeyDown}
        onClick={(event) => followCaseLinks(event, navigation)}
      >
        {session && (
          <Header
            session={session}
            isExpanded={isExpanded}
            onExpand={() => setExpanded(!isExpanded)}
          />
        )}
        <ConnectionNotices />
        {session?.trouble && <Notice tone="problem">{session.trouble}</Notice>}
        <Problems problems={problems ?? []} />
        <div class="wb-place" role="tabpanel" aria-label={place}>
          <Screen />
        </div>
      </section>
    </NavigationContext.Provider>
  );
}
