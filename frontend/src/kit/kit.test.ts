import assert from "node:assert/strict";
import { test } from "node:test";
import { wordDiff } from "./diff";
import { dataIn, looksLikeMarkdown, markdown } from "./format";
import { visible } from "./viewport";
import { readable } from "./words";

test("a diff marks the words that the other text lacks, and loses none", () => {
  assert.deepEqual(wordDiff("So then: a b", "a b"), [
    { text: "So then: ", differs: true },
    { text: "a b", differs: false },
  ]);
  const words = ["a", "b", " ", "\n", "东", "京", "."];
  let seed = 1;
  const draw = () => {
    seed = (seed * 48271) % 2147483647;
    return seed;
  };
  const text = () => Array.from({ length: draw() % 12 }, () => words[draw() % 7]).join("");
  for (let round = 0; round < 500; round++) {
    const mine = text();
    const stretches = wordDiff(mine, text());
    assert.equal(stretches.map((each) => each.text).join(""), mine);
    assert.ok(wordDiff(mine, mine).every((each) => !each.differs));
  }
});

test("numbers in JSON keep their spelling", () => {
  const data = dataIn('```json\n[1.10, 12345678901234567890, -2e3, "7 \\" 8"]\n```') as unknown[];
  assert.deepEqual(data.map(String), ["1.10", "12345678901234567890", "-2e3", '7 " 8']);
  assert.equal(dataIn("[not json"), undefined);
  assert.equal(dataIn("[01]"), undefined);
});

test("Markdown passes no HTML, image or script", () => {
  const html = markdown("**a** <img src=x> ![b](http://h/i.png) [c](javascript:alert(1))");
  assert.match(html, /<strong>a<\/strong>/);
  assert.doesNotMatch(html, /<img|href="javascript/);
});

test("code and sums are not taken for Markdown", () => {
  assert.ok(!looksLikeMarkdown("def __init__(self):\n    return 2**3**4 * x_1"));
  assert.ok(looksLikeMarkdown("Steps:\n1. open it"));
});

test("every item in the viewport is drawn", () => {
  for (let offset = 0; offset < 3000; offset += 7) {
    const drawn = visible(200, 30, offset, 700);
    assert.ok(drawn[0] * 30 <= offset && (drawn[drawn.length - 1] + 1) * 30 >= offset + 700);
  }
});

test("a sweep's columns are named in words", () => {
  const sentence = "v1@model=openai:gpt-5,params.seed=7, the baseline, ties with v1@main.";
  assert.equal(readable(sentence), "v1 · gpt-5 · seed 7, the baseline, ties with v1@main.");
});
