// The position that a model gives each token of a row.
import { el, range } from "../../core/dom.js";

const MOST_IDS = 26;

/**
 * The position of each token as the model counts it, and as it would be without the padding.
 * @param {import("../../protocol.js").BatchPayload} batch
 * @param {import("../../protocol.js").RowPayload} row
 */
export function positionIds({ positions }, row) {
  const { content } = row;
  const first = Math.max(content.indexOf("1"), 0);
  const start = Math.max(first - MOST_IDS / 2, 0);
  const shown = range(start, Math.min(start + MOST_IDS, content.length));
  /** @param {string} name @param {(at: number) => unknown} value @param {string} differs */
  const line = (name, value, differs) =>
    el(
      "div.tv-positions",
      {},
      el("span.tv-quiet", {}, name),
      start > 0 && "…",
      shown.map((at) => el(`span.${content[at] === "0" ? "tv-off" : differs}`, {}, String(value(at)))),
      start + MOST_IDS < content.length && "…",
    );
  if (row.positions) {
    const packed = "Packed samples see each other, unless the attention implementation reads these to keep them apart.";
    return [
      line("position_ids in the batch", (at) => row.positions?.[at], "tv-plain"),
      row.starts.length > 1 && el("p.tv-quiet", {}, packed),
    ];
  }
  if (!positions.counts) return el("p.tv-quiet", {}, positions.note);
  return [
    line("position_ids as they are", (at) => at, first && positions.matter ? "tv-mark-lost" : "tv-plain"),
    first > 0 && line("as they should be", (at) => Math.max(at - first, 0), "tv-mark-kept"),
    el("p.tv-quiet", {}, first ? positions.note : "With no padding on the left, these are right as they are."),
  ];
}
