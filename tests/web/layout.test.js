import assert from "node:assert/strict";
import test from "node:test";
import { windowsOf } from "../../tokviz/web/report/bands.js";
import { columnEdges, foldedColumns } from "../../tokviz/web/report/grid/grid-columns.js";
import { modelOf, paddedRow } from "./batches.js";

const folds = ({ starts, folded }) => [...folded].map(([column, fold]) => ({ start: starts[column], ...fold }));

test("a long run of padding folds, and two cells stay at each of its ends", () => {
  const columns = foldedColumns(modelOf([paddedRow(3, 20)]), new Set());
  assert.deepEqual(folds(columns), [{ start: 5, stop: 18, holds: "padding" }]);
  assert.deepEqual(columns.starts, [0, 1, 2, 3, 4, 5, 18, 19]);
});

test("nothing folds where one row has a token, the run is short, or the reader has opened it", () => {
  assert.deepEqual(folds(foldedColumns(modelOf([paddedRow(3, 20), paddedRow(20, 20)]), new Set())), []);
  assert.deepEqual(folds(foldedColumns(modelOf([paddedRow(3, 14)]), new Set())), []);
  assert.deepEqual(folds(foldedColumns(modelOf([paddedRow(3, 20)]), new Set([5]))), []);
});

test("a column is as wide as its longest name, but only while names are shown", () => {
  const model = modelOf([paddedRow(2, 2)], { 1: ["unbelievably", "unbelievably", 0] });
  const widths = (showsTokens) => {
    const [left, middle, right] = columnEdges(model, foldedColumns(model, new Set()), showsTokens, 100);
    assert.equal(left, 100);
    return [middle - left, right - middle];
  };
  assert.ok(widths(true)[0] > 2 * widths(true)[1]);
  assert.equal(widths(false)[0], widths(false)[1]);
});

test("windows that overlap run in different lanes, and a single window has no band", () => {
  const rows = [0, 2, 4].map((first) => ({ ...paddedRow(4, 4), runs: [[0, first, 0, 4]] }));
  assert.deepEqual(
    windowsOf(modelOf(rows), 0).map(({ first, lane }) => [first, lane]),
    [
      [0, 0],
      [2, 1],
      [4, 0],
    ],
  );
  assert.equal(windowsOf(modelOf(rows.slice(0, 1)), 0), null);
});
