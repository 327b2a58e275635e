import type { Action } from "./connection";

/** What was typed and has not reached the kernel. The next screen on this suite sends it. */
export class Unsent {
  private readonly actions: Map<string, Action>;

  constructor(
    private readonly storage: Pick<Storage, "getItem" | "setItem"> | null,
    private readonly key: string,
  ) {
    this.actions = new Map(JSON.parse(storage?.getItem(key) ?? "[]"));
  }

  all(): [string, Action][] {
    return [...this.actions];
  }

  keep(field: string, action: Action): void {
    this.actions.set(field, action);
    this.write();
  }

  /** Forget an action that has arrived, unless more was typed in its field since. */
  drop(field: string, action: Action): void {
    if (this.actions.get(field) !== action) return;
    this.actions.delete(field);
    this.write();
  }

  private write(): void {
    try {
      this.storage?.setItem(this.key, JSON.stringify(this.all()));
    } catch {
      // The storage is full. The text is still in its field, and on its way to the kernel.
    }
  }
}
