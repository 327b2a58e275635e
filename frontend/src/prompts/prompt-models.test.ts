import assert from "node:assert/strict";
import { test } from "node:test";
import { choicesFor } from "./models";

const own = [{ id: "openai:gpt-5", price: "", text: "openai:gpt-5" }];
const listed = ["openai:gpt-5", "openai:gpt-5-mini", "xai:grok"].map((id) => ({ id, price: "" }));
const ids = (words: string) => choicesFor(words, "ollama:qwen", own, listed).map(({ id }) => id);

test("a search has the suite's models first, and each once", () => {
  assert.deepEqual(ids(""), ["openai:gpt-5", "openai:gpt-5-mini", "xai:grok"]);
  assert.deepEqual(ids("MINI gpt"), ["openai:gpt-5-mini"]);
});

test("a whole id comes first, and a bare name is offered at the same provider", () => {
  assert.deepEqual(ids("openai:gpt-5-m"), ["openai:gpt-5-m", "openai:gpt-5-mini"]);
  assert.deepEqual(ids("grok"), ["xai:grok", "ollama:grok"]);
});
