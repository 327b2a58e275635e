import assert from "node:assert/strict";
import { test } from "node:test";
import { evaluate } from "./plotly";

test("plotly loads on a page with AMD, MathJax and a plotly of its own", () => {
  const page = Object.assign(globalThis, { define: { amd: true }, MathJax: {}, Plotly: "theirs" });
  const source = 'globalThis.Plotly = "ours"; module.exports = [typeof define, typeof MathJax];';
  assert.deepEqual(evaluate(source), ["undefined", "undefined"]);
  assert.equal(page.Plotly, "theirs");
});
