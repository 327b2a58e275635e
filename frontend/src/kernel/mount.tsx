/** Puts an app into an anywidget. */

import { type ComponentChildren, createContext, render } from "preact";
import { useContext } from "preact/hooks";
import { guardClicks } from "../kit/clicks";
import { keepKeys } from "../kit/keys";
import { Notice } from "../kit/Notice";
import { BackendContext } from "./backend";
import { Connection } from "./connection";
import { Unsent } from "./unsent";

/** The parts of anywidget's model that we use. */
export interface Model {
  get(name: string): string;
  on(event: string, handler: (message: never) => void): void;
  send(message: object): void;
  widget_manager?: unknown;
}

export interface Widget {
  model: Model;
  el: HTMLElement;
}

const ConnectionContext = createContext<Connection | null>(null);

const KERNEL_NOTES = {
  ready: "",
  silent: "The kernel is not answering. It may be busy. What you type is kept until it does.",
  gone: "The kernel has stopped. Choose Run All Cells to go on. What you typed is kept.",
};

/** Says why the last action failed, and that the kernel is gone. Each app shows it once. */
export function ConnectionNotices() {
  const connection = useContext(ConnectionContext);
  if (!connection) return null;
  const { problem, status } = connection;
  const dismiss = () => {
    problem.value = "";
  };
  return (
    <>
      {status.value !== "ready" && <Notice tone="warning">{KERNEL_NOTES[status.value]}</Notice>}
      {problem.value && (
        <Notice tone="problem" onDismiss={dismiss}>
          {problem.value}
        </Notice>
      )}
    </>
  );
}

/** Draw an app in a widget's element, and give the function that takes it away. */
export function mount({ model, el }: Widget, app: ComponentChildren): () => void {
  const unsent = new Unsent(sessionStore(), `prompt-workbench:${model.get("identity")}`);
  const connection = new Connection((request) => model.send(request), unsent);
  model.on("msg:custom", (reply) => connection.receive(reply));
  model.on("comm_live_update", () => connection.lose());
  model.on("comm:close", () => connection.lose());
  el.classList.add("wb", "tex2jax_ignore", "mathjax_ignore");
  keepKeys(el);
  el.tabIndex = -1;
  guardClicks(el);
  render(
    <ConnectionContext.Provider value={connection}>
      <BackendContext.Provider value={connection}>{app}</BackendContext.Provider>
    </ConnectionContext.Provider>,
    el,
  );
  return () => render(null, el);
}

function sessionStore(): Storage | null {
  try {
    return sessionStorage;
  } catch {
    return null; // as in a sandboxed frame
  }
}
