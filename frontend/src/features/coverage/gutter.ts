/** Coverage in CodeMirror: a bar beside each line, and a badge for each sentence. */

import {
  type Extension,
  Prec,
  type Range,
  RangeSet,
  StateField,
  type Text,
} from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";
import type { Line } from "./data";
import { type Piece, spansIn, standsAlone } from "./spans";

type Status = Line["status"] | "edited";

export const HINTS: Record<Status, string> = {
  guards: "These cases fail without this line. Click to see them.",
  hurts: "These cases pass only without this line. Click to see them.",
  untested: "No case changes when only this line is left out. The line may still matter.",
  "could not tell": "There is no result for this line, because of errors, noise or an early stop.",
  edited: "This line has changed since coverage was checked.",
};

export function hasCases(status: Status): boolean {
  return status === "guards" || status === "hurts";
}

interface Label {
  status: Status;
  text: string;
  line?: number;
  standsAlone: boolean;
}

class BadgeWidget extends WidgetType {
  constructor(
    readonly label: Label,
    readonly show: (line: number) => void,
  ) {
    super();
  }

  eq(other: BadgeWidget): boolean {
    return this.show === other.show && JSON.stringify(this.label) === JSON.stringify(other.label);
  }

  toDOM(): HTMLElement {
    const { status, text, line } = this.label;
    const leadsOn = line !== undefined && hasCases(status);
    const badge = document.createElement(leadsOn ? "button" : "span");
    badge.className = "wb-covered";
    badge.textContent = text;
    badge.title = HINTS[status];
    badge.dataset.covered = status;
    badge.toggleAttribute("data-alone", this.label.standsAlone);
    if (leadsOn) badge.onclick = () => this.show(line);
    return badge;
  }
}

/** It has a stretch for each sentence of its line. */
class Bar extends GutterMarker {
  constructor(readonly statuses: Status[]) {
    super();
  }

  eq(other: Bar): boolean {
    return this.statuses.join() === other.statuses.join();
  }

  toDOM(): HTMLElement {
    const bar = document.createElement("div");
    for (const status of this.statuses) {
      bar.appendChild(document.createElement("div")).dataset.covered = status;
    }
    return bar;
  }
}

export function coverageGutter(
  pieces: Piece[],
  lines: Line[],
  show: (line: number) => void,
): Extension {
  const draw = (doc: Text) => {
    const text = doc.toString();
    const spans = spansIn(text, pieces);
    const badges: Range<Decoration>[] = [];
    const bars = new Map<number, Status[]>();
    spans.forEach(({ from, to, line, isEdited }, index) => {
      if (line === undefined && !isEdited) return;
      const known = line === undefined ? undefined : lines[line];
      const label: Label = {
        status: known?.status ?? "edited",
        text: known?.badge ?? "edited",
        line,
        standsAlone: standsAlone(text, spans, index),
      };
      const widget = new BadgeWidget(label, show);
      const at = label.standsAlone ? doc.lineAt(to).to : to;
      badges.push(Decoration.widget({ widget, side: 1 }).range(at));
      if (!label.standsAlone) {
        const attributes = { class: "wb-covered-words", "data-covered": label.status };
        badges.push(Decoration.mark({ attributes }).range(from, to));
      }
      for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) {
        bars.set(number, [...(bars.get(number) ?? []), label.status]);
      }
    });
    const markers = [...bars].map(([number, each]) => new Bar(each).range(doc.line(number).from));
    return { badges: Decoration.set(badges, true), bars: RangeSet.of(markers, true) };
  };
  const drawn = StateField.define({
    create: ({ doc }) => draw(doc),
    update: (old, { docChanged, newDoc }) => (docChanged ? draw(newDoc) : old),
    provide: (field) => EditorView.decorations.from(field, ({ badges }) => badges),
  });
  const markers = ({ state }: EditorView) => state.field(drawn, false)?.bars ?? RangeSet.empty;
  return [drawn, Prec.high(gutter({ class: "wb-coverage-bars", markers }))];
}
