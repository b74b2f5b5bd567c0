// The frame that the masks and the weights share: a line for each token that looks, a column for each that is seen.
import { el, fill, pointIn, range } from "../../core/dom.js";
import { ticks } from "../grid/mask-view.js";

/**
 * @import { BatchContext } from "../../core/stage.js"
 * @typedef {{x: (at: number) => number, y: (at: number) => number, cell: number}} Scale
 *
 * @typedef {object} Square
 * @property {string} name
 * @property {string} description
 * @property {number} room The width that it may take.
 * @property {(scale: Scale) => unknown} draw
 * @property {(at: ?number) => void} [onLine] Told which line is lit.
 */

const [SIDE, MOST_NAMED] = [400, 30];

/** @param {BatchContext} context @param {number} number The row of the batch. @param {Square} square */
export function squareView({ model, linker }, number, { name, description, room, draw, onLine }) {
  const { ids } = model.rows[number];
  const size = ids.length;
  const isNamed = size <= MOST_NAMED;
  const tokens = isNamed ? ids.map((id) => Array.from(model.name(id)).slice(0, 13).join("")) : [];
  const longest = Math.max(3, ...tokens.map(({ length }) => length));
  const [left, top, right] = isNamed ? [longest * 7 + 12, longest * 5 + 14, longest * 4] : [44, 20, 24];
  const cell = Math.min(24, Math.min(SIDE, Math.max(room - left - right, 120)) / Math.max(size, 1));
  const [x, y] = [left, top].map((start) => (/** @type {number} */ at) => start + at * cell);
  const labels = (isNamed ? range(0, size) : ticks(size, cell)).map((at) => [
    el("text.tv-axis", { x: left - 6, y: y(at + 0.5), "text-anchor": "end" }, tokens[at] ?? String(at)),
    el(
      "text.tv-axis",
      isNamed ? { transform: `translate(${x(at + 0.5)} ${top - 8}) rotate(-45)` } : { x: x(at), y: top / 2 },
      tokens[at] ?? String(at),
    ),
  ]);
  const rules = range(1, cell >= 5 ? size : 0).map((at) => `M${x(at)} ${top}V${y(size)}M${left} ${y(at)}H${x(size)}`);
  const cursor = el("g");
  const picture = el(
    "svg.tv-picture",
    { width: x(size) + right, height: y(size) + 6, role: "img", "aria-label": description },
    draw({ x, y, cell }),
    labels,
    el("path.tv-rules", { d: rules.join("") }),
    cursor,
  );
  const view = el("div", { "data-view": name, "data-name": name }, picture);
  /** @param {string} key */
  const mark = (key) => {
    const lines = model.places(key).flatMap(([row, at]) => (row === number ? [at] : []));
    const box = { x: left, width: size * cell, height: Math.max(cell, 2), "data-k": key };
    fill(
      cursor,
      lines.map((at) => el("rect.tv-cursor", { ...box, y: y(at) })),
    );
    onLine?.(lines[0] ?? null);
  };
  picture.addEventListener("pointermove", (/** @type {PointerEvent} */ event) => {
    const at = Math.floor((pointIn(picture, event).y - top) / cell);
    const key = at >= 0 && at < size ? model.cell(number, at).key : null;
    if (key && key !== linker.key) mark(key);
    linker.light(key, view);
  });
  linker.walk(view, description, "rows", true, number);
  linker.follow(view, mark);
  return view;
}
