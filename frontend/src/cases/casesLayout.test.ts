import assert from "node:assert/strict";
import { test } from "node:test";
import { visible } from "../kit/viewport";
import { ROW_HEIGHT, rowsToFetch } from "./layout";

test("every row that is drawn is among those fetched", () => {
  for (const height of [200, 600, 1000, 2100]) {
    for (let top = 0; top < 20_000; top += 97) {
      const { start, end } = rowsToFetch(top, height);
      const drawn = visible(25_000, ROW_HEIGHT, top, height);
      assert.ok(start <= drawn[0] && drawn[drawn.length - 1] < end, `${top}, ${height}`);
    }
  }
});
