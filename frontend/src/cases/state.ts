/** Where the user is in the place Cases. It outlasts a visit to another place. */

import { batch, signal } from "@preact/signals";
import { type Navigation, useNavigation } from "../shell/navigation";
import type { Query } from "./data";

export class CasesState {
  readonly query = signal<Query>({ words: "", show: "all" });
  /** The cell that the keyboard is on. */
  readonly cursor = signal({ line: 0, column: 0 });
  /** The row whose cell at the cursor is being typed in, and any key that began the typing. */
  readonly editing = signal<{ key: string; first?: string } | null>(null);
  readonly selected = signal<ReadonlySet<string>>(new Set());
  /** The row that is open in the side pane, and the field that is to get the focus. */
  readonly open = signal<{ key: string; field?: string } | null>(null);
  readonly isAdding = signal(false);
  /** The text in the dialog for pasting, while that is open. */
  readonly pasted = signal<string | null>(null);
  /** What the last action did. */
  readonly news = signal("");

  /** Show other rows. The selection ends, so that no action reaches a row that is hidden. */
  find(changes: Partial<Query>): void {
    batch(() => {
      this.query.value = { ...this.query.value, ...changes };
      this.cursor.value = { ...this.cursor.value, line: 0 };
      this.selectNone();
      this.editing.value = null;
      this.news.value = "";
    });
  }

  /** Go to the end of the whole table, where new rows are. */
  showAdded(news: string): void {
    batch(() => {
      this.find({ words: "", show: "all", ids: undefined });
      this.cursor.value = { line: Number.POSITIVE_INFINITY, column: 0 };
      this.news.value = news;
    });
  }

  openRow(key: string, field?: string): void {
    batch(() => {
      this.isAdding.value = false;
      this.open.value = { key, field };
    });
  }

  selectNone(): void {
    this.selected.value = new Set();
  }

  toggle(key: string): void {
    const selected = new Set(this.selected.value);
    if (!selected.delete(key)) selected.add(key);
    this.selected.value = selected;
  }
}

const states = new WeakMap<Navigation, CasesState>();

export function useCasesState(): CasesState {
  const navigation = useNavigation();
  const state = states.get(navigation) ?? new CasesState();
  states.set(navigation, state);
  return state;
}

/** Give the focus back to the table, from a control that is about to go. */
export function focusTable(): void {
  document.activeElement?.closest(".wb")?.querySelector<HTMLElement>(".wb-sheet")?.focus();
}
