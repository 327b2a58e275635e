/** A CodeMirror editor whose text its parent holds. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  Annotation,
  Compartment,
  EditorState,
  type Extension,
  Transaction,
} from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { About, useUniqueId } from "../kit/Field";
import type { Variable } from "./data";
import { editedLines, templateSupport } from "./extensions";
import { changeBetween } from "./text";

const fromParent = Annotation.define<true>();

export interface EditorProps {
  label: string;
  value: string;
  onInput: (text: string) => void;
  onBlur: () => void;
  /** The text against which lines count as edited. With none, it has no line numbers either. */
  saved?: string;
  /** The fields that it completes, if it is a template. */
  variables?: Variable[];
  /** What a feature draws beside its lines. */
  marks?: Extension;
  hint?: string;
  problem?: string;
}

export function Editor(props: EditorProps) {
  const { label, value, saved, hint, problem, marks } = props;
  const id = useUniqueId();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  const [settings] = useState(() => new Compartment());
  latest.current = props;

  useLayoutEffect(() => {
    const { value: doc, variables: fields } = latest.current;
    const extensions = [
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorState.lineSeparator.of("\n"), // so that a saved text keeps any other line end
      EditorView.clipboardInputFilter.of((text) => text.replace(/\r\n?/g, "\n")),
      fields ? templateSupport(() => latest.current.variables ?? []) : [],
      settings.of([]),
      EditorView.domEventHandlers({ blur: () => latest.current.onBlur() }),
      EditorView.updateListener.of(({ transactions, state }) => {
        const isTyped = transactions.some(
          (each) => each.docChanged && !each.annotation(fromParent),
        );
        if (isTyped) latest.current.onInput(state.doc.toString());
      }),
    ];
    const editor = new EditorView({ doc, extensions, parent: parent.current ?? undefined });
    view.current = editor;
    return () => editor.destroy();
  }, [settings]);

  useLayoutEffect(() => {
    const attributes = {
      "aria-label": label,
      "aria-invalid": String(Boolean(problem)),
      tabindex: "0",
      ...(problem && { "aria-describedby": id }),
    };
    const effects = settings.reconfigure([
      EditorView.contentAttributes.of(attributes),
      saved === undefined ? [] : [lineNumbers(), editedLines(saved)],
      hint ? placeholder(hint) : [],
      marks ?? [],
    ]);
    view.current?.dispatch({ effects });
  }, [settings, id, label, problem, saved, hint, marks]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? value;
    if (shown === value) return;
    const annotations = [fromParent.of(true), Transaction.addToHistory.of(false)];
    view.current?.dispatch({ changes: changeBetween(shown, value), annotations });
  });

  return (
    <>
      <div ref={parent} class="wb-editor" data-invalid={Boolean(problem) || undefined} />
      <About id={id} problem={problem} />
    </>
  );
}
