import assert from "node:assert/strict";
import test from "node:test";
import { Outbox } from "../../tokviz/web/app/outbox.js";

const edit = (text, more) => ({ type: "edit", revision: "r", inputs: { texts: [text] }, ...more });
const sent = (outbox) => outbox.toJSON().messages.map(({ number, action }) => [number, action.type]);

function holding(...actions) {
  const outbox = new Outbox();
  outbox.settle("session", 0);
  for (const action of actions) outbox.add("explore", action);
  return outbox;
}

test("a click stays in every request until the server has done it", () => {
  const outbox = holding({ type: "undo" }, { type: "poll" });
  outbox.settle("session", 0);
  assert.deepEqual(sent(outbox), [
    [1, "undo"],
    [2, "poll"],
  ]);
  outbox.settle("session", 1);
  assert.deepEqual(sent(outbox), [[2, "poll"]]);
});

test("keystrokes merge, under a number that the server cannot have done", () => {
  assert.deepEqual(sent(holding(edit("a"), edit("ab"), edit("abc"))), [[3, "edit"]]);
});

test("keystrokes do not merge across a click, a named step or another revision", () => {
  for (const between of [{ type: "undo" }, edit("", { step: "Removed" }), edit("", { revision: "other" })])
    assert.equal(sent(holding(edit("a"), between, edit("b"))).length, 3);
});

test("two clicks on one button are two messages", () => {
  assert.equal(sent(holding({ type: "undo" }, { type: "undo" })).length, 2);
});

test("a message holds the text as it was when it was sent", () => {
  const action = edit("a");
  const outbox = holding(action);
  action.inputs.texts[0] = "later";
  assert.deepEqual(outbox.toJSON().messages[0].action.inputs.texts, ["a"]);
});

test("a new session starts with no messages, and counts from the server's number", () => {
  const outbox = holding({ type: "undo" });
  outbox.settle("restarted", 7);
  outbox.add("explore", { type: "poll" });
  assert.deepEqual(sent(outbox), [[8, "poll"]]);
});

test("text on its way to the server wins over the server's copy of the same inputs, and of no others", () => {
  const server = { revision: "r", mode: "texts", inputs: { texts: ["a"] } };
  const outbox = holding(edit("abc"));
  assert.deepEqual(outbox.withTyped(server).inputs.texts, ["abc"]);
  assert.deepEqual(outbox.withTyped({ ...server, revision: "newer" }).inputs.texts, ["a"]);
});
