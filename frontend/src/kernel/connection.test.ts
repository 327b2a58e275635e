import assert from "node:assert/strict";
import { test } from "node:test";
import { type Action, Connection } from "./connection";
import { Unsent } from "./unsent";

interface Request {
  id: string;
  action: Action | null;
  views: Record<string, unknown>;
}

function connected(kept = new Map<string, string>()) {
  const sent: Request[] = [];
  const storage = { getItem: (key: string) => kept.get(key) ?? null, setItem: kept.set.bind(kept) };
  const send = (request: object) => sent.push(request as Request);
  return { sent, kept, connection: new Connection(send, new Unsent(storage, "suite")) };
}

const settled = () => new Promise(setImmediate);

test("what was typed is sent once, and before the next action", (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { sent, connection } = connected();
  connection.type("note", "note.text", { value: "a" });
  connection.type("note", "note.text", { value: "ab" });
  connection.act("save");
  assert.deepEqual(
    sent.map(({ action }) => action),
    [
      { name: "note.text", args: { value: "ab" } },
      { name: "save", args: {} },
    ],
  );
});

test("many changes while a request is under way lead to one more request", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { sent, connection } = connected();
  const watched = connection.watch("header", {});
  watched.subscribe();
  await settled();
  for (const revision of [1, 2, 3]) connection.receive({ revision });
  await settled();
  assert.equal(sent.length, 1);
  const [key] = Object.keys(sent[0].views);
  connection.receive({ id: sent[0].id, revision: 0, views: { [key]: { digest: "d", text: "7" } } });
  await settled();
  assert.equal(watched.data.value, 7);
  assert.equal(sent.length, 2);
});

test("what a dead kernel never got goes to the next one", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const first = connected();
  first.connection.lose();
  first.connection.type("note", "note.text", { value: "kept" });
  const second = connected(first.kept);
  context.mock.timers.tick(1000);
  assert.deepEqual(first.sent, []);
  assert.deepEqual(second.sent[0].action?.args, { value: "kept" });
  second.connection.receive({ id: second.sent[0].id, revision: 1 });
  await settled();
  assert.equal(first.kept.get("suite"), "[]");
});

test("a silent kernel is reported, and a lost action fails", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { sent, connection } = connected();
  const lost = connection.attempt("run");
  context.mock.timers.tick(9000);
  assert.equal(connection.status.value, "silent");
  connection.receive({ id: sent[1].id, revision: 1 });
  assert.equal(connection.status.value, "ready");
  assert.equal((await lost).ok, false);
});
