// The columns of the batch grid: one for each position, or one for a folded run of them.
import { cellWidth } from "../../core/glyphs.js";
import { IGNORED } from "../model.js";

const FOLD_FROM = 12;
const CHARACTER = 7.3;

/**
 * @typedef {object} Columns
 * @property {number[]} starts The first position of each.
 * @property {Map<number, {stop: number, holds: string}>} folded By the column's number.
 * @returns {Columns} Long runs that hold nothing of interest in any row are folded, unless their start is in `open`.
 */
export function foldedColumns(model, open, folds = true) {
  const mayFold = folds && model.rows.some(({ content, labels }) => labels || content.includes("0"));
  const all = (test) => (position) => model.rows.every((row) => position >= row.ids.length || test(row, position));
  const isPadding = all((row, position) => row.content[position] === "0");
  const isIgnored = all((row, position) => row.labels?.[position] === IGNORED);
  const kind = (position) => mayFold && (isPadding(position) ? "padding" : isIgnored(position) ? "not learned" : null);
  const [starts, folded] = [[], new Map()];
  const images = model.folds.columns();
  const single = (start, stop) => {
    for (let at = start; at < stop; ) {
      let next = at + 1;
      while (next < stop && images[at] && images[next] === images[at]) next += 1;
      if (next - at > 1) folded.set(starts.length, { stop: next, holds: "image" });
      starts.push(at);
      at = next;
    }
  };
  for (let start = 0; start < model.width; ) {
    const holds = kind(start);
    let stop = start + 1;
    while (stop < model.width && kind(stop) === holds) stop += 1;
    if (!holds || stop - start < FOLD_FROM || open.has(start + 2)) single(start, stop);
    else {
      single(start, start + 2);
      folded.set(starts.length, { stop: stop - 2, holds });
      starts.push(start + 2);
      single(stop - 2, stop);
    }
    start = stop;
  }
  return { starts, folded };
}

/** Where each column begins, in pixels, and where the last one ends. */
export function columnEdges(model, { starts, folded }, showsTokens, left) {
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
  for (const column of folded.keys()) widest[starts[column]] = folded.get(column).holds === "image" ? 164 : pixels(15);
  const edges = Array(starts.length + 1).fill(left);
  for (let column = 0; column < starts.length; column++) edges[column + 1] = edges[column] + widest[starts[column]];
  return edges;
}
