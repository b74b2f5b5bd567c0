// The batch at another max_length, worked out in the browser while the length is dragged. The server's answer, which
// is the library's, then takes its place.

/**
 * @import { BatchPayload, LengthPayload, RowPayload } from "../../protocol.js"
 * @typedef {{id: number, type: number, source?: number, index?: number, isPadding?: boolean}} Cell
 */

/**
 * How many tokens truncation leaves to each text of one input, as in tokviz/encoding/plan.py.
 * @param {number[]} lengths @param {number} room @param {?string} strategy
 */
function shares(lengths, room, strategy) {
  const [first, second = 0] = lengths;
  if (!strategy || first + second <= room) return lengths;
  if (lengths.length === 1) return [room];
  if (strategy === "only_first") return [room - second, second];
  if (strategy === "only_second") return [first, room - first];
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

/**
 * The special tokens before each text of a row and after the last, and the token type of each text.
 * @param {RowPayload} row
 */
function frameOf({ ids, types, content, runs }) {
  const starts = [content.indexOf("1"), ...runs.map(([, , at, length]) => at + length)];
  const stops = [...runs.map(([, , at]) => at), content.lastIndexOf("1") + 1];
  /** @type {Cell[][]} */
  const around = starts.map((start, part) =>
    ids.slice(start, stops[part]).map((id, step) => ({ id, type: types?.[start + step] ?? 0 })),
  );
  return { around, types: runs.map(([, , at]) => types?.[at] ?? 0) };
}

/**
 * @param {BatchPayload} batch @param {LengthPayload} rule @param {number} length
 * @returns {?BatchPayload} Null where only the server can tell, or the library would refuse.
 */
export function atLength(batch, rule, length) {
  const perRow = batch.sources.length / batch.rows.length;
  const model = batch.rows.find(({ runs }) => runs.length === perRow);
  if (!rule.previews || !model) return null;
  const { around, types } = frameOf(model);
  const room = length - around.flat().length;
  const sources = batch.sources.map((source) => ({ ...source }));
  let isRefused = room < 1;
  const lines = batch.rows.map((_, row) => {
    const parts = sources.slice(row * perRow, (row + 1) * perRow);
    const lengths = parts.map(({ ids }) => ids.length);
    const kept = shares(lengths, room, rule.cuts);
    const texts = parts.map((source, part) => {
      const [whole, share] = [lengths[part], kept[part]];
      isRefused ||= share < Math.min(whole, 1);
      const first = rule.cutsLeft ? whole - share : 0;
      source.cut = share < whole ? [rule.cutsLeft ? [0, first] : [share, whole]] : [];
      source.counts = `${share} kept${share < whole ? `, ${whole - share} cut` : ""}`;
      const cell = (/** @type {number} */ id, /** @type {number} */ step) => ({
        id,
        type: types[part],
        source: row * perRow + part,
        index: first + step,
      });
      return source.ids.slice(first, first + share).map(cell);
    });
    return around.flatMap((specials, part) => [...specials, ...(texts[part] ?? [])]);
  });
  if (isRefused) return null;
  const wanted = { longest: Math.max(...lines.map((cells) => cells.length)), max_length: length }[rule.pads ?? ""] ?? 0;
  const width = Math.ceil(wanted / (rule.multiple || 1)) * (rule.multiple || 1);
  const rows = lines.map((cells, row) => {
    const padding = Array(Math.max(width - cells.length, 0)).fill({ id: rule.pad?.[0], type: 0, isPadding: true });
    return rowOf(rule.padsLeft ? [...padding, ...cells] : [...cells, ...padding], batch.rows[row]);
  });
  const pieces = rule.pad ? { [rule.pad[0]]: rule.pad[1], ...batch.pieces } : batch.pieces;
  const widths = new Set(rows.map(({ ids }) => ids.length));
  const shape = widths.size > 1 ? `${rows.length} rows` : `${rows.length} × ${[...widths][0]}`;
  return { ...batch, shape, pieces, sources, rows };
}

/**
 * Labels and words are the server's to say, so their lines stay empty.
 * @param {Cell[]} cells @param {RowPayload} before
 * @returns {RowPayload}
 */
function rowOf(cells, before) {
  /** @type {RowPayload["runs"]} */
  const runs = [];
  cells.forEach(({ source, index = 0 }, at) => {
    const last = runs.at(-1);
    if (last && last[0] === source) last[3] += 1;
    else if (source != null) runs.push([source, index, at, 1]);
  });
  const mask = cells.map(({ isPadding }) => (isPadding ? "0" : "1")).join("");
  const blank = /** @type {any[]} */ (cells.map(() => ""));
  return {
    ...before,
    ids: cells.map(({ id }) => id),
    mask,
    content: mask,
    special: cells.map(({ source }) => (source == null ? "1" : "0")).join(""),
    types: before.types && cells.map(({ type }) => type),
    offsets: before.offsets && "spans",
    sequences: before.sequences && cells.map(({ source }) => (source == null ? null : source % 2)),
    labels: before.labels && blank,
    wordSteps: before.wordSteps && blank,
    answer: before.answer && [],
    runs,
  };
}
