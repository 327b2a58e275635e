/**
 * The backend of a live widget. `workbench/live/widget.py` is the other end.
 *
 * Each request names the views on screen, and may carry an action. Its reply has the views that
 * differ from what the browser holds. Unasked, the kernel says only that something has changed.
 */

import { batch, type Signal, signal } from "@preact/signals";
import type { Args, Backend, Outcome, Watched } from "./backend";
import { Unsent } from "./unsent";

const TYPING_PAUSE = 250; // milliseconds
const PATIENCE = 8000; // milliseconds without a reply, after which the screen says so

export interface Action {
  name: string;
  args: Args;
}

interface Reply {
  id?: string;
  revision: number;
  outcome?: Outcome<unknown>;
  views?: Record<string, { digest: string; text?: string; problem?: string }>;
}

interface Entry {
  request: Action;
  data: Signal<unknown>;
  digest: string;
  subscribers: number;
}

interface Typed {
  action: Action;
  waiting: ((outcome: Outcome<unknown>) => void)[];
}

export type KernelStatus = "ready" | "silent" | "gone";

export class Connection implements Backend {
  /** Why the last action or view failed. */
  readonly problem = signal("");
  readonly status = signal<KernelStatus>("ready");
  private readonly client = Math.random().toString(36).slice(2);
  private readonly entries = new Map<string, Entry>();
  private readonly awaited = new Map<string, (outcome: Outcome<unknown>) => void>();
  private readonly typed = new Map<string, Typed>();
  private requests = 0;
  private isStale = false;
  private isTypedDue = false;
  private revision = 0;
  private typingTimer?: ReturnType<typeof setTimeout>;
  private silenceTimer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly send: (request: object) => void,
    private readonly unsent: Unsent = new Unsent(null, ""),
  ) {
    for (const [field, { name, args }] of unsent.all()) this.type(field, name, args);
  }

  watch(view: string, args: Args): Watched {
    const key = JSON.stringify([view, args]);
    const entry = this.entries.get(key) ?? {
      request: { name: view, args },
      data: signal(undefined),
      digest: "",
      subscribers: 0,
    };
    this.entries.set(key, entry);
    const subscribe = () => {
      this.entries.set(key, entry);
      entry.subscribers += 1;
      if (entry.subscribers === 1) this.refreshSoon();
      return () => {
        entry.subscribers -= 1;
        if (!entry.subscribers) this.entries.delete(key);
      };
    };
    return { data: entry.data, subscribe };
  }

  async act<T>(name: string, args: Args = {}): Promise<Outcome<T>> {
    this.problem.value = "";
    const outcome = await this.attempt<T>(name, args);
    if (!outcome.ok) this.problem.value = outcome.problem;
    return outcome;
  }

  async attempt<T>(name: string, args: Args = {}): Promise<Outcome<T>> {
    this.sendTyped();
    return (await this.request({ name, args })) as Outcome<T>;
  }

  type(field: string, name: string, args: Args): Promise<Outcome<unknown>> {
    this.problem.value = ""; // which may be about the very text that is being mended
    const action = { name, args };
    const waiting = this.typed.get(field)?.waiting ?? [];
    this.typed.set(field, { action, waiting });
    this.unsent.keep(field, action);
    clearTimeout(this.typingTimer);
    this.typingTimer = setTimeout(() => this.sendTypedWhenFree(), TYPING_PAUSE);
    return new Promise((resolve) => waiting.push(resolve));
  }

  /** Take a message from the kernel. It may be a reply to another browser tab. */
  receive(reply: Reply): void {
    const resolve = this.awaited.get(reply.id ?? "");
    if (!resolve) {
      if (reply.revision > this.revision) this.refreshSoon();
      return;
    }
    this.forgetUpTo(reply.id ?? "");
    this.revision = reply.revision;
    this.expectReply();
    batch(() => {
      this.status.value = "ready";
      for (const [key, { digest, text, problem }] of Object.entries(reply.views ?? {})) {
        const entry = this.entries.get(key);
        if (!entry) continue;
        entry.digest = digest;
        if (problem) this.problem.value = problem;
        else entry.data.value = JSON.parse(text ?? "null");
      }
    });
    resolve(reply.outcome ?? { ok: true, value: null });
    if (this.isTypedDue) this.sendTypedWhenFree();
    if (this.isStale) this.refreshSoon();
  }

  /** Note that the kernel has ended. What is typed from now on waits for the next one. */
  lose(): void {
    clearTimeout(this.silenceTimer);
    this.status.value = "gone";
  }

  /** On a large suite an edit takes the kernel a while, so no queue of them may build up. */
  private sendTypedWhenFree(): void {
    this.isTypedDue = this.awaited.size > 0;
    if (!this.isTypedDue) this.sendTyped();
  }

  private sendTyped(): void {
    for (const [field, { action, waiting }] of this.typed) {
      this.request(action).then((outcome) => {
        this.unsent.drop(field, action);
        for (const resolve of waiting) resolve(outcome);
      });
    }
    this.typed.clear();
  }

  /** Ask for the views again. Only one such request is under way, however often they change. */
  private refreshSoon(): void {
    this.isStale = true;
    queueMicrotask(() => {
      if (this.isStale && !this.awaited.size) this.request(null);
    });
  }

  private request(action: Action | null): Promise<Outcome<unknown>> {
    this.requests += 1;
    this.isStale = false;
    const id = `${this.client}-${this.requests}`;
    const views: Record<string, Action & { digest: string }> = {};
    for (const [key, { request, digest, subscribers }] of this.entries) {
      if (subscribers) views[key] = { ...request, digest };
    }
    return new Promise((resolve) => {
      this.awaited.set(id, resolve);
      if (this.status.peek() === "gone") return;
      if (this.awaited.size === 1) this.expectReply();
      this.send({ id, action, views });
    });
  }

  private expectReply(): void {
    clearTimeout(this.silenceTimer);
    if (!this.awaited.size) return;
    this.silenceTimer = setTimeout(() => this.askAgain(), PATIENCE);
  }

  /** A request can be lost while the browser reconnects, so ask again until the kernel answers. */
  private askAgain(): void {
    this.status.value = "silent";
    this.request(null);
    this.expectReply();
  }

  /** Replies come in order, so any earlier request that is still awaited was lost. */
  private forgetUpTo(answered: string): void {
    for (const [id, resolve] of this.awaited) {
      this.awaited.delete(id);
      if (id === answered) return;
      resolve({ ok: false, problem: "That did not reach the kernel. Try it again." });
    }
  }
}
