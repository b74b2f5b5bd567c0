// Small batches, in the shape that the server sends.
import { range } from "../../tokviz/web/core/dom.js";
import { Model } from "../../tokviz/web/report/model.js";

/** The ids from 1 to `length`, and then padding. */
export const paddedRow = (length, width) => ({
  label: "row",
  ids: range(0, width).map((at) => (at < length ? at + 1 : 0)),
  mask: "1".repeat(length).padEnd(width, "0"),
  content: "1".repeat(length).padEnd(width, "0"),
  runs: [[0, 0, 0, length]],
});

export function modelOf(rows, pieces = {}, source = {}) {
  const ids = range(1, 21);
  const named = Object.fromEntries([0, ...ids].map((id) => [id, [`t${id}`, `t${id}`, 0]]));
  const sources = [{ ids, colours: "0".repeat(20), cut: [], unknown: [], ...source }];
  return new Model({ rows, sources, pieces: { ...named, ...pieces }, dropped: [], tagNames: {} }, false);
}
