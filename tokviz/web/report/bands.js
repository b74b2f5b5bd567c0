// Windows as bands under the text. Windows that overlap run in different lanes.
import { el } from "../core/dom.js";

const MOST_LANES = 4;

/** @returns {?{first: number, stop: number, row: number, lane: number}[]} Null for a text that has only one window. */
export function windowsOf(model, source) {
  const distinct = new Map();
  for (const [row, first, length] of model.runsOf(source)) {
    if (!distinct.has(first)) distinct.set(first, { first, stop: first + length, row });
  }
  if (distinct.size < 2 || model.sources[source].unbanded) return null;
  const windows = [...distinct.values()].sort((one, other) => one.first - other.first);
  const overlapping = windows.filter(({ first }) => first < windows[1].stop).length;
  const lanes = Math.min(Math.max(overlapping - 1, 2), MOST_LANES);
  return windows.map((window, index) => ({ ...window, lane: index % lanes }));
}

/** Nodes for tokens `first` to `stop`, or for the gap before `first` when the two are equal, over their bands. */
export function banded(windows, first, stop, nodes) {
  const covering = windows.filter((window) => window.first < stop && window.stop > first);
  const tags = covering
    .filter((window) => window.first >= first)
    .map(({ row, lane }) => el("span.tv-window", { style: `color:var(--lane${lane % 2})`, "data-row": row + 1 }));
  return [
    tags.length > 0 &&
      over(
        covering.filter((window) => window.first < first),
        tags,
      ),
    over(covering, nodes),
  ];
}

function over(windows, nodes) {
  const lanes = [...new Set(windows.map(({ lane }) => lane))];
  const stripes = lanes.map(
    (lane) => `linear-gradient(var(--lane${lane % 2}) 0 0) 0 calc(100% - ${12 - 4 * lane}px) / 100% 3px no-repeat`,
  );
  return el(
    "span.tv-banded",
    { style: `background:${stripes.join(",") || "none"}`, "data-windows": windows.length },
    nodes,
  );
}
