// The columns of the batch grid: one for each position, or one for a folded run of them.
import { cellWidth } from "../../core/glyphs.js";
import { IGNORED } from "../model.js";

const FOLD_FROM = 12;
const CHARACTER = 7.3;

/**
 * @typedef {{start: number, stop: number, folded?: string}} Column
 * @returns {Column[]} Long runs that hold nothing of interest in any row are folded, unless their start is in `open`.
 */
export function foldedColumns(model, open, folds = true) {
  const mayFold = folds && model.rows.some(({ mask, labels }) => labels || mask.includes("0"));
  const all = (test) => (position) => model.rows.every((row) => position >= row.ids.length || test(row, position));
  const isPadding = all((row, position) => row.mask[position] === "0");
  const isIgnored = all((row, position) => row.labels?.[position] === IGNORED);
  const kind = (position) => mayFold && (isPadding(position) ? "padding" : isIgnored(position) ? "not learned" : null);
  const columns = [];
  const single = (start, stop) => {
    for (let at = start; at < stop; at++) columns.push({ start: at, stop: at + 1 });
  };
  for (let start = 0; start < model.width; ) {
    const folded = kind(start);
    let stop = start + 1;
    while (folded && stop < model.width && kind(stop) === folded) stop += 1;
    if (stop - start < FOLD_FROM || open.has(start + 2)) single(start, stop);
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
  const pixels = (characters) => Math.ceil(Math.min(characters, 16) * CHARACTER) + 14;
  // Much quicker than a Map. An id beyond it is measured each time.
  const known = new Uint8Array(model.width * model.rows.length > 1000 ? 2 ** 18 : 0);
  const measure = (id) => pixels(Math.max(String(id).length, showsTokens ? cellWidth(model.name(id)) : 0));
  const widest = new Uint8Array(model.width).fill(pixels(4.5));
  const hasTags = Object.keys(model.tagNames).length > 0;
  for (const { ids, fed, labels } of model.rows) {
    for (const line of [ids, fed ?? []])
      for (let at = 0; at < line.length; at++)
        widest[at] = Math.max(widest[at], (known[line[at]] ||= measure(line[at])));
    if (hasTags)
      labels?.forEach((id, at) => (widest[at] = Math.max(widest[at], pixels(model.tagNames[id]?.length ?? 0))));
  }
  const edges = [left];
  columns.forEach(({ start, folded }, column) => edges.push(edges[column] + (folded ? pixels(15) : widest[start])));
  return edges;
}
