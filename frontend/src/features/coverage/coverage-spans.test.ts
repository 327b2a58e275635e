import assert from "node:assert/strict";
import { test } from "node:test";
import { nameOf, piecesOf, spansIn } from "./spans";

const MEASURED = "Be kind. 😀 Be brief.\nAsk: {{ input }}\nNo dates\n简短。好";
const LINES = ["Be kind.", "😀 Be brief.", "No dates", "简短。", "好"].map((text, line) => ({
  text,
  line,
}));

function marks(text: string) {
  const spans = spansIn(text, piecesOf(MEASURED, LINES));
  return spans.map(({ line, isEdited }) => (isEdited ? "edited" : (line ?? "none")));
}

test("each sentence has its own mark, and what carries the case has none", () => {
  assert.deepEqual(marks(MEASURED), [0, 1, "none", 2, 3, 4]);
});

test("a moved sentence keeps its mark, and a changed or copied one is edited", () => {
  assert.deepEqual(marks("No dates\nBe kind. Be rude."), [2, 0, "edited"]);
  assert.deepEqual(marks("Never Be kind.\nNo dates or times"), ["edited", "edited"]);
  assert.deepEqual(marks("Be kind.\nBe kind."), [0, "edited"]);
});

test("a sentence that shares its line is named by its words", () => {
  const spans = spansIn(MEASURED, piecesOf(MEASURED, LINES));
  assert.equal(nameOf(MEASURED, spans, 0), "“Be kind.” in line 1");
  assert.equal(nameOf(MEASURED, spans, 3), "line 3");
});
