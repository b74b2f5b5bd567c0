import assert from "node:assert/strict";
import test from "node:test";
import { ANSWERS } from "../../tokviz/web/editor/columns.js";
import { modelOf, paddedRow } from "./batches.js";

test("a token is one key in the text and in every window that holds it", () => {
  const model = modelOf([0, 2].map((first) => ({ ...paddedRow(4, 5), runs: [[0, first, 0, 4]] })));
  assert.equal(model.cell(1, 1).key, model.token(0, 3).key);
  assert.deepEqual(model.places("t0.3"), [
    [0, 3],
    [1, 1],
  ]);
  assert.deepEqual([model.cell(1, 4).key, model.cell(1, 4).look], ["c1.4", "tv-padding"]);
});

test("a key that an edit has removed finds nothing", () => {
  assert.deepEqual(
    ["t0.20", "t1.0", "c0.5"].map((key) => modelOf([paddedRow(4, 5)]).find(key)),
    [null, null, null],
  );
});

test("a token's characters are counted in code points", () => {
  const model = modelOf([paddedRow(2, 2)], {}, { text: "🤗 fox", steps: [0, 1, 1, 3], unknown: [0] });
  assert.deepEqual([model.excerpt(model.token(0, 1)), model.token(0, 0).look], ["fox", "tv-unknown"]);
});

/** The second text of a pair, tied to its answer. */
function pair(value) {
  const inputs = { pairs: [value], answer_spans: [null] };
  const context = Object.assign(new EventTarget(), { value });
  ANSWERS.tie(inputs, 0, [null, context, { value: "" }], () => {});
  const send = (type, selectionStart, selectionEnd, more) =>
    Object.assign(context, { selectionStart, selectionEnd, ...more }).dispatchEvent(new Event(type));
  return { send, answer: () => inputs.answer_spans[0] };
}

test("selected text becomes the answer, and moves with what is typed before it", () => {
  const { send, answer } = pair("🤗 a red fox");
  send("select", 5, 8);
  assert.deepEqual(answer(), [4, 7]);
  send("input", 3, 3, { value: "Oh 🤗 a red fox" });
  assert.deepEqual(answer(), [7, 10]);
});

test("selecting everything, or typing over a selection, chooses no answer", () => {
  const { send, answer } = pair("a red fox");
  send("select", 0, 9);
  assert.equal(answer(), null);
  send("select", 2, 5);
  send("beforeinput", 2, 5);
  assert.equal(answer(), null);
});
