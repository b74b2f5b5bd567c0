// The columns of the batch grid: one for each position, or one for a folded run of them.
import { range } from "../../core/dom.js";
import { cellWidth } from "../../core/glyphs.js";
import { IGNORED } from "../model.js";

const FOLD_FROM = 12;
const CHARACTER = 7.3;

/**
 * @typedef {{start: number, stop: number, folded?: string}} Column
 * @returns {Column[]} Long runs that hold nothing of interest in any row are folded, unless their start is in `open`.
 */
export function foldedColumns(model, open, folds = true) {
  const all = (test) => (position) => model.rows.every((row) => position >= row.ids.length || test(row, position));
  const isPadding = all((row, position) => row.mask[position] === "0");
  const isIgnored = all((row, position) => row.labels?.[position] === IGNORED);
  const kind = (position) => (isPadding(position) ? "padding" : isIgnored(position) ? "not learned" : null);
  const columns = [];
  const single = (start, stop) => range(start, stop).forEach((at) => columns.push({ start: at, stop: at + 1 }));
  for (let start = 0; start < model.width; ) {
    const folded = kind(start);
    let stop = start + 1;
    while (folded && stop < model.width && kind(stop) === folded) stop += 1;
    if (!folds || stop - start < FOLD_FROM || open.has(start + 2)) single(start, stop);
    else {
      single(start, start + 2);
      columns.push({ start: start + 2, stop: stop - 2, folded });
      single(stop - 2, stop);
    }
    start = stop;
  }
  return columns;
}

/** Where each column begins, in pixels, and where the last one ends. */
export function columnEdges(model, columns, showsTokens, left) {
  const widths = new Map();
  const width = (id) => {
    if (!widths.has(id)) widths.set(id, Math.max(String(id).length, showsTokens ? cellWidth(model.name(id)) : 0));
    return widths.get(id);
  };
  const edges = [left];
  for (const { start, folded } of columns) {
    let most = folded ? 15 : 4.5;
    for (const { ids, fed, labels } of model.rows) {
      if (folded || start >= ids.length) continue;
      most = Math.max(
        most,
        width(ids[start]),
        fed ? width(fed[start]) : 0,
        model.tagNames[labels?.[start]]?.length ?? 0,
      );
    }
    edges.push(edges.at(-1) + Math.ceil(Math.min(most, 16) * CHARACTER) + 14);
  }
  return edges;
}
