/** The plotly.js that the Python package ships, fetched from the kernel on first use. */

import type { Backend } from "../kernel/backend";

export interface PlotEvent {
  points: { curveNumber: number; pointNumber: number }[];
}

export interface Plot extends HTMLElement {
  on(event: string, handler: (event: PlotEvent) => void): void;
  removeAllListeners(event: string): void;
}

export interface Plotly {
  react(element: HTMLElement, data: object[], layout: object, config: object): Promise<Plot>;
  purge(element: HTMLElement): void;
}

let loading: Promise<Plotly> | null = null;

export function loadPlotly(backend: Backend): Promise<Plotly> {
  loading ??= backend.attempt<string>("plotly").then((outcome) => {
    if (outcome.ok) return evaluate(outcome.value);
    loading = null;
    throw new Error(outcome.problem);
  });
  return loading;
}

/** Run the script as a CommonJS module. It sees no AMD `define` or MathJax, and leaves no global. */
export function evaluate(source: string): Plotly {
  const page = globalThis as { Plotly?: unknown };
  const before = page.Plotly;
  const module = { exports: {} };
  new Function("module", "exports", "define", "MathJax", source)(module, module.exports);
  if (before) page.Plotly = before;
  else delete page.Plotly;
  return module.exports as Plotly;
}
