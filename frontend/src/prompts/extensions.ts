/** What CodeMirror does for a prompt: it marks variables and edited lines, and completes names. */

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  insertCompletionText,
} from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  MatchDecorator,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import type { Variable } from "./data";
import { linesNotIn, variableAt } from "./text";

const EDITED = Decoration.line({ class: "wb-edited-line" });
const VARIABLES = new MatchDecorator({
  regexp: /\{\{[^{}"\n]+\}\}/g,
  decoration: Decoration.mark({ class: "wb-variable" }),
});

export function editedLines(saved: string): Extension {
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const numbers = linesNotIn(saved, doc.iterLines());
    return Decoration.set(numbers.map((number) => EDITED.range(doc.line(number).from)));
  });
}

class VariableMarks {
  marks: DecorationSet;

  constructor(view: EditorView) {
    this.marks = VARIABLES.createDeco(view);
  }

  update(update: ViewUpdate): void {
    this.marks = VARIABLES.updateDeco(update, this.marks);
  }
}

export function templateSupport(variables: () => Variable[]): Extension {
  return [
    ViewPlugin.fromClass(VariableMarks, { decorations: (plugin) => plugin.marks }),
    autocompletion({ override: [(context) => complete(context, variables())], icons: false }),
  ];
}

function variableAtCursor(state: EditorState) {
  const { head } = state.selection.main;
  const line = state.doc.lineAt(head);
  return variableAt(state.sliceDoc(line.from, head), state.sliceDoc(head, line.to));
}

function complete({ state, pos }: CompletionContext, variables: Variable[]) {
  const typed = variableAtCursor(state);
  if (!typed) return null;
  const options = variables.map(([label, detail]) => ({ label, detail, apply: insertVariable }));
  return { from: pos - typed.name.length, options };
}

function insertVariable(view: EditorView, { label }: Completion): void {
  const { state } = view;
  const { head } = state.selection.main;
  const typed = variableAtCursor(state);
  if (!typed) return;
  view.dispatch(
    insertCompletionText(state, `{{ ${label} }}`, head - typed.back, head + typed.ahead),
  );
}
