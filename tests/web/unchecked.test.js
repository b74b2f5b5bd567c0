import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";

const MOST = 34;
const unchecked = JSON.parse(readFileSync("scripts/web/unchecked.json", "utf-8"));

test("the list of files without type checks and lint only shrinks", () => {
  assert.deepEqual(
    unchecked.filter((file) => !existsSync(file)),
    [],
  );
  assert.equal(unchecked.length, MOST, "after taking a file off the list, lower MOST; never raise it");
});
