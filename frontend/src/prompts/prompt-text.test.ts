import assert from "node:assert/strict";
import { test } from "node:test";
import { changeBetween, linesNotIn, variableAt } from "./text";

test("a change leaves the shared ends alone", () => {
  assert.deepEqual(changeBetween("a b c", "a x c"), { from: 2, to: 3, insert: "x" });
  assert.deepEqual(changeBetween("aa", "aaa"), { from: 2, to: 2, insert: "a" });
  assert.deepEqual(changeBetween("abc", ""), { from: 0, to: 3, insert: "" });
});

test("a line is edited if the saved text lacks it, or has it less often", () => {
  assert.deepEqual(linesNotIn("a\nb", ["a", "new", "b", "a"]), [2, 4]);
  assert.deepEqual(linesNotIn("", [""]), []);
});

test("a completion replaces its own variable, and no later one", () => {
  assert.deepEqual(variableAt("Say {{ po", "licy }} now"), { name: "po", back: 5, ahead: 7 });
  assert.deepEqual(variableAt("{{", " and {{ input }}"), { name: "", back: 2, ahead: 0 });
  assert.equal(variableAt("{{ input }} ", ""), null);
});
