/** A section, from `workbench/results/views/section.py`. */

export interface Figure {
  text: string;
  aside: string;
  /** From 0, red, to 1, green. */
  shade: number | null;
  strength: number;
  flag: string;
  /** What its cases have in common. */
  about: string;
  /** The key to ask for its cases with. It is empty if there are none. */
  link: string;
}

export interface SheetData {
  kind: "sheet" | "folded" | "confusion";
  title: string;
  columns: string[];
  rows: { name: string; figures: Figure[] }[];
  note: string;
}

export interface ChartData {
  kind: "chart";
  title: string;
  plot: {
    data: { error_x?: { color: string } }[];
    layout: {
      height: number;
      legend?: object;
      template: { layout: { font: { color: string; family: string } } };
    };
  };
  /** The link of each point, by trace. */
  links: string[][];
}

export interface SectionData {
  answer: string;
  notes: string[];
  details: string[];
  blocks: (SheetData | ChartData)[];
}
