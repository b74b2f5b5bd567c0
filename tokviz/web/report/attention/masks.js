// Which mask hides which token from which.

/** @typedef {"padding" | "causal" | "packed"} Mask */

/**
 * What one token sees of its row, as stretches. A cell that several masks hide goes to the first of them.
 * @param {number} from The token that looks.
 * @param {{mask: string, starts: number[]}} row
 * @param {Mask[]} on
 * @returns {{start: number, stop: number, by: ?Mask}[]}
 */
export function sight(from, { mask, starts }, on) {
  const [first, stop] = [starts.findLast((at) => at <= from) ?? 0, starts.find((at) => at > from) ?? mask.length];
  const turns = Array.from(mask.matchAll(/1+|0+/g), ({ index }) => index);
  const edges = [...new Set([...turns, from + 1, first, stop, mask.length])].sort((a, b) => a - b);
  /** @type {ReturnType<typeof sight>} */
  const stretches = [];
  for (const [place, start] of edges.slice(0, -1).entries()) {
    const hides = { padding: mask[start] === "0", causal: start > from, packed: start < first || start >= stop };
    const [by, last] = [on.find((name) => hides[name]) ?? null, stretches.at(-1)];
    if (last?.by === by) last.stop = edges[place + 1];
    else stretches.push({ start, stop: edges[place + 1], by });
  }
  return stretches;
}
