// The frame that the masks and the weights share: a line for each token that looks, a column for each that is seen.
import { el, fill, number as written, pointIn, range } from "../../core/dom.js";
import { between, ticks } from "../grid/mask-view.js";
import { runLabel } from "../pictures/chips.js";

/**
 * @import { Batch, BatchContext } from "../../core/stage.js"
 *
 * @typedef {object} Scale
 * @property {(at: number) => number} x
 * @property {(at: number) => number} y
 * @property {number} cell The side of a token that is not folded.
 * @property {number[]} bands The positions that part the lines, of which several are one where they are too thin.
 *
 * @typedef {object} Square
 * @property {string} name
 * @property {string} description
 * @property {number} room The width that it may take.
 * @property {(scale: Scale) => unknown} draw
 * @property {(at: ?number) => void} [onLine] Told which line is lit.
 */

const [SIDE, MOST_NAMED, FOLD, LINE] = [400, 30, 3, 11];

/**
 * What is folded in a batch with pictures: each picture with the markers between its tiles, and the padding that it
 * brings to the other rows.
 * @param {Batch} model @param {number} row
 */
function foldsOf(model, row) {
  /** @type {{run: string, first: number, stop: number, length: number}[]} */
  const joined = [];
  /** @param {number} at */
  const isMarker = (at) => {
    const { source, index } = model.cell(row, at);
    return source != null && index != null && model.folds.isBetweenTiles(source, index);
  };
  for (const { run, first, stop } of model.folds.inRow(row)) {
    const last = joined.at(-1);
    if (last && last.stop < first && range(last.stop, first).every(isMarker))
      Object.assign(last, { stop, length: last.length + stop - first });
    else joined.push({ run, first, stop, length: stop - first });
  }
  const pictures = joined.map((fold) => ({ ...fold, caption: runLabel(fold.length) }));
  const content = model.sources.some(({ images }) => images) ? model.rows[row].content : "";
  const padding = Array.from(content.matchAll(/0{12,}/g), ({ 0: { length }, index }) => ({
    run: null,
    first: index,
    stop: index + length,
    caption: `padding, ${written(length)} cells`,
  }));
  return [...pictures, ...padding].filter(({ first, stop }) => stop - first > FOLD).sort((a, b) => a.first - b.first);
}

/** @param {BatchContext} context @param {number} number The row of the batch. @param {Square} square */
export function squareView({ model, linker }, number, { name, description, room, draw, onLine }) {
  const { ids } = model.rows[number];
  const folds = foldsOf(model, number);
  // A fold is as wide as a few tokens. These are the same places, as positions and in such widths.
  const positions = [0, ...folds.flatMap(({ first, stop }) => [first, stop]), ids.length];
  const units = [0];
  for (let at = 1; at < positions.length; at++)
    units.push(units[at - 1] + (at % 2 ? positions[at] - positions[at - 1] : FOLD));
  const size = units[units.length - 1];
  const positionAt = (/** @type {number} */ unit) => Math.floor(between(units, positions, unit) + 1e-6);
  const isFolded = (/** @type {number} */ at) => folds.some(({ first, stop }) => first <= at && at < stop);
  const isNamed = size - folds.length * (FOLD - 1) <= MOST_NAMED;
  const named = (isNamed ? range(0, size) : []).map(positionAt).filter((at) => !isFolded(at));
  const tokens = new Map(named.map((at) => [at, Array.from(model.name(ids[at])).slice(0, 13).join("")]));
  const captions = folds.map(({ caption }) => caption);
  const longest = Math.max(isNamed ? 3 : 0, ...[...tokens.values(), ...captions].map(({ length }) => length));
  const left = Math.max(longest * 7 + 12, isNamed ? 0 : 44);
  const [top, right] = isNamed ? [longest * 5 + 14, longest * 4] : [20, 24];
  const cell = Math.min(24, Math.min(SIDE, Math.max(room - left - right, 120)) / Math.max(size, 1));
  const [x, y] = [left, top].map((start) => (/** @type {number} */ at) => start + between(positions, units, at) * cell);
  /** @param {number} middle @param {string} text */
  const label = (middle, text) => [
    el("text.tv-axis", { x: left - 6, y: y(middle), "text-anchor": "end" }, text),
    isNamed && el("text.tv-axis", { transform: `translate(${x(middle)} ${top - 8}) rotate(-45)` }, text),
  ];
  const numbered = (isNamed ? [] : ticks(size, cell)).map(positionAt).filter((at) => !isFolded(at));
  const captioned = folds.filter(({ first }, at) => at === 0 || y(first) - y(folds[at - 1].first) >= LINE);
  const labels = [
    Array.from(tokens, ([at, text]) => label(at + 0.5, text)),
    numbered.map((at) => [
      !folds.length && label(at + 0.5, String(at)),
      el("text.tv-axis", { x: x(at), y: top / 2 }, String(at)),
    ]),
    captioned.map(({ run, first, stop, caption }) =>
      el(run ? "g.tv-image-run" : "g", { "data-fold": run }, label((first + stop) / 2, caption)),
    ),
  ];
  const [end, foot] = [x(ids.length), y(ids.length)];
  const ruled = (cell >= 5 ? range(1, size) : []).map(positionAt).filter((at) => !(isFolded(at) && isFolded(at - 1)));
  const bands = new Set(range(0, SIDE + 1).map((line) => positionAt((line * size) / SIDE)));
  const cursor = el("g");
  const picture = el(
    "svg.tv-picture",
    { width: end + right, height: foot + 6, role: "img", "aria-label": description },
    draw({ x, y, cell, bands: [...bands] }),
    labels,
    el("path.tv-rules", { d: ruled.map((at) => `M${x(at)} ${top}V${foot}M${left} ${y(at)}H${end}`).join("") }),
    cursor,
  );
  const view = el("div", { "data-view": name, "data-name": name }, picture);
  /** @param {string} key */
  const mark = (key) => {
    const lines = model.places(key).flatMap(([row, at]) => (row === number ? [at] : []));
    const box = { x: left, width: size * cell, "data-k": key };
    fill(
      cursor,
      lines.map((at) => el("rect.tv-cursor", { ...box, y: y(at), height: Math.max(y(at + 1) - y(at), 2) })),
    );
    onLine?.(lines[0] ?? null);
  };
  picture.addEventListener("pointermove", (/** @type {PointerEvent} */ event) => {
    const unit = (pointIn(picture, event).y - top) / cell;
    const key = unit >= 0 && positionAt(unit) < ids.length ? model.cell(number, positionAt(unit)).key : null;
    if (key && key !== linker.key) mark(key);
    linker.light(key, view);
  });
  linker.walk(view, description, "rows", true, number);
  linker.follow(view, mark);
  return view;
}
