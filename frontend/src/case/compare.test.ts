import assert from "node:assert/strict";
import { test } from "node:test";
import { partingStep, sideBySide } from "./compare";
import type { Answer, Step } from "./data";

const say = (key: string): Step => ({ kind: "model", title: key, key });
const call = (key: string): Step => ({ kind: "tool", title: key, key });

test("a differing tool call is marked before a differing greeting", () => {
  const mine = [say("Hi"), call("look"), call("refund")];
  assert.equal(partingStep(mine, [say("Hello"), call("look"), call("track")]), mine[2]);
  assert.equal(partingStep(mine, [say("Hello"), call("look"), call("refund")]), mine[0]);
  assert.equal(partingStep(mine, mine), undefined);
  assert.equal(partingStep([say("Hi")], mine), undefined);
});

test("the picked answer stands beside its baseline, unless the user chose others", () => {
  const answers: Answer[] = [
    { variant: "a", status: "pass" },
    { variant: "b", status: "fail", against: "a", change: "regressed" },
    { variant: "c", status: "pass", against: "a" },
  ];
  const shown = (picked: string, ...chosen: string[]) =>
    sideBySide(answers, picked, chosen)
      .map(({ variant }) => variant)
      .join("");
  assert.equal(shown("c"), "ac");
  assert.equal(shown("a"), "ab");
  assert.equal(shown("c", "b", "c"), "bc");
  assert.equal(shown("a", "b", "c"), "ba");
  assert.equal(shown("b", "gone", "c"), "ab");
});
