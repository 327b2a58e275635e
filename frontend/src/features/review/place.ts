/** Who is rating in this browser, and which item they are on. */

import { useLayoutEffect, useState } from "preact/hooks";
import { useBackend, useView } from "../../kernel/backend";
import type { About, Item, Rating } from "./data";

export interface Place {
  rater: string;
  /** The item on screen, which is the last one until the next has come. */
  item: Item | null | undefined;
  /** Whether the item on screen is about to be replaced, and so takes no rating. */
  isLeaving: boolean;
  /** What has become of the last change. */
  saving: "" | "Saving…" | "Saved" | "Not saved";
  rename(rater: string): void;
  go(index: number): void;
  /** Change the rating of the item on screen. With `thenNext`, go on once that is stored. */
  rate(change: Partial<Rating>, thenNext?: boolean): void;
}

export function usePlace(about: About): Place {
  const backend = useBackend();
  const memory = `prompt-workbench:rater:${about.key}`;
  const [wanted, setWanted] = useState(() => ({
    rater: recall(memory) ?? about.rater,
    index: null as number | null, // the kernel picks the first with no verdict
  }));
  const [unanswered, setUnanswered] = useState(0);
  const [ending, setEnding] = useState<Place["saving"]>("");
  const [isGoingOn, setGoingOn] = useState(false);
  const item = useView<Item | null>("item", wanted);
  const { rater } = wanted;
  const isLeaving = isGoingOn || item?.rater !== rater || item.index !== wanted.index;

  useLayoutEffect(() => {
    if (wanted.index === null && item?.rater === rater) setWanted({ rater, index: item.index });
  });

  const go = (to: number) => {
    const index = Math.max(0, Math.min(about.total - 1, to));
    setWanted((now) => (now.rater === rater ? { rater, index } : now));
  };
  const rename = (name: string) => {
    if (name === rater) return;
    remember(memory, name);
    setEnding("");
    setWanted({ rater: name, index: null });
  };
  const rate = async (change: Partial<Rating>, thenNext = false) => {
    if (!item || isLeaving) return;
    setGoingOn(thenNext);
    setUnanswered((count) => count + 1);
    const outcome = await backend.act("rate", { rater, item: item.id, change });
    setUnanswered((count) => count - 1);
    setEnding(outcome.ok ? "Saved" : "Not saved");
    if (!thenNext) return;
    setGoingOn(false);
    if (outcome.ok) go(item.index + 1);
  };
  return { rater, item, isLeaving, saving: unanswered ? "Saving…" : ending, rename, go, rate };
}

function recall(key: string): string | null {
  try {
    return sessionStorage.getItem(key);
  } catch {
    return null; // as in a sandboxed frame
  }
}

function remember(key: string, rater: string): void {
  try {
    sessionStorage.setItem(key, rater);
  } catch {
    // The name is then asked for again after a reload.
  }
}
