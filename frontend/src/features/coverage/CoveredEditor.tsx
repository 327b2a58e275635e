/** The editors and the tools of a variant, with their coverage. */

import "./coverage.css";
import { useCallback, useMemo } from "preact/hooks";
import { useBackend } from "../../kernel/backend";
import type { CapturedText, Tool } from "../../prompts/data";
import { Editor, type EditorProps } from "../../prompts/Editor";
import { useNavigation } from "../../shell/navigation";
import { type Line, type Marks, type Measured, useCoverage } from "./data";
import { coverageGutter, HINTS, hasCases } from "./gutter";
import { nameOf, type Piece, piecesOf, spansIn } from "./spans";
import { Untested } from "./Untested";

interface CoveredEditorProps extends EditorProps {
  variant: string;
  /** A key of the measured texts, or a text that an app sends. */
  part: string | CapturedText;
}

export function CoveredEditor({ variant, part, ...editor }: CoveredEditorProps) {
  const marks = useCoverage(variant)?.marks;
  const lines = marks?.lines;
  const measured = marks ? measuredText(marks, part) : undefined;
  const show = useShowCases(variant, lines);
  const key = JSON.stringify(measured ?? null);
  const drawn = useMemo(() => {
    const text: Measured | null = JSON.parse(key);
    if (!text || !lines) return undefined;
    const pieces = piecesFor(text, lines);
    return { pieces, gutter: coverageGutter(pieces, lines, show) };
  }, [key, lines, show]);

  const text = editor.value;
  const spans = drawn && measured?.example !== "start" ? spansIn(text, drawn.pieces) : [];
  const untested = spans.flatMap(({ line }, index) => {
    if (line === undefined || lines?.[line].status !== "untested") return [];
    const name = () => (measured?.example ? "this example" : nameOf(text, spans, index));
    return [{ name, text: lines[line].text }];
  });
  const isCurrent = Boolean(marks?.is_current) && text === measured?.text;
  return (
    <>
      <Editor {...editor} marks={drawn?.gutter} />
      <Untested variant={variant} lines={untested} isCurrent={isCurrent} />
    </>
  );
}

function measuredText(marks: Marks, part: string | CapturedText): Measured | undefined {
  if (typeof part === "string") return marks.texts[part];
  if (!marks.is_captured || part.field !== "replace") return undefined;
  const isSystem = part.label.startsWith("System");
  const lines = marks.lines.flatMap(({ role }, at) =>
    (role === "system") === isSystem ? [at] : [],
  );
  return { text: marks.is_current ? part.text : part.saved, lines };
}

function piecesFor({ text, lines: own, example }: Measured, lines: Line[]): Piece[] {
  if (example) return [{ text, line: own[0] }];
  return piecesOf(
    text,
    own.map((line) => ({ text: lines[line].text, line })),
  );
}

function useShowCases(variant: string, lines: Line[] | undefined) {
  const backend = useBackend();
  const navigation = useNavigation();
  return useCallback(
    async (line: number) => {
      const outcome = await backend.act<string[]>("coverage.cases", { variant, line });
      if (!outcome.ok || !lines) return;
      const words = [...lines[line].text];
      const quoted = words.slice(0, 40).join("") + (words.length > 40 ? "…" : "");
      navigation.showCases(`“${quoted}” ${lines[line].badge}`, outcome.value);
    },
    [backend, navigation, variant, lines],
  );
}

/** The index of the line that is a tool's description, unless that has been edited. */
function lineOf(marks: Marks, tool: Tool): number | undefined {
  const measured = marks.texts[`tool ${tool.name}`];
  return measured?.text === tool.description ? measured.lines[0] : undefined;
}

export function ToolBadge({ variant, tool }: { variant: string; tool: Tool }) {
  const marks = useCoverage(variant)?.marks;
  const show = useShowCases(variant, marks?.lines);
  if (!marks || marks.is_captured || !tool.description) return null;
  const line = lineOf(marks, tool);
  if (line === undefined && marks.is_current) return null;
  const { status, badge } =
    line === undefined ? ({ status: "edited", badge: "edited" } as const) : marks.lines[line];
  const shared = { class: "wb-covered", "data-covered": status, title: HINTS[status] };
  if (line === undefined || !hasCases(status)) return <span {...shared}>{badge}</span>;
  return (
    <button type="button" {...shared} onClick={() => show(line)}>
      {badge}
    </button>
  );
}

export function UntestedTools({ variant, tools }: { variant: string; tools: Tool[] }) {
  const marks = useCoverage(variant)?.marks;
  if (!marks) return null;
  const lines = tools
    .filter((tool) => marks.lines[lineOf(marks, tool) ?? -1]?.status === "untested")
    .map(({ name, description }) => ({
      name: () => `the description of ${name}`,
      text: description,
    }));
  return <Untested variant={variant} lines={lines} isCurrent={marks.is_current} />;
}
