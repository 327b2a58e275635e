/** The backend of a page with no kernel, which holds all its data. `heatmap.py` writes that. */

import { signal } from "@preact/signals";
import type { Case } from "../case/data";
import type { AttachedFile } from "../case/Files";
import type { Args, Backend, Outcome, Watched } from "../kernel/backend";
import type { Column, Rows } from "../results/table";

export interface PageData {
  rows: Rows;
  columns: Column[];
  previews: Record<string, unknown>;
}

/** The larger part, which is read only once a case is opened or searched for. */
export interface PageCases {
  cases: Case[];
  files: Record<string, AttachedFile[]>;
}

export class PageBackend implements Backend {
  private read?: PageCases;

  constructor(
    private readonly data: PageData,
    private readonly readCases: () => PageCases,
  ) {}

  watch(view: string, args: Args): Watched {
    return { data: signal(this.view(view, args)), subscribe: () => () => {} };
  }

  async act<T>(): Promise<Outcome<T>> {
    return { ok: false, problem: "This page cannot be changed." };
  }

  attempt = this.act;
  type = this.act;

  private get texts(): PageCases {
    this.read ??= this.readCases();
    return this.read;
  }

  private view(name: string, args: Args): unknown {
    if (name === "case") return this.texts.cases.find(({ id }) => id === args.case_id) ?? null;
    if (name === "files") return this.texts.files[String(args.case_id)] ?? [];
    if (name === "search") return args.words ? this.rowsWith(String(args.words)) : null;
    return this.data[name as keyof PageData] ?? null;
  }

  private rowsWith(words: string): number[] {
    const { cases } = this.texts;
    const holds = ({ id, title, badges, inputs, expected, answers }: Case) => {
      const said = answers.map((each) => [each.output ?? each.reason, each.note, each.label]);
      const texts = [id, title, badges, inputs?.map(([, text]) => text), expected, said].flat(2);
      return texts.join("\n").toLowerCase().includes(words.toLowerCase());
    };
    return [...cases.keys()].filter((row) => holds(cases[row]));
  }
}
