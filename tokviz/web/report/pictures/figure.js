// One picture, with its tiles or its patches drawn over it, and what truncation cuts struck out.
import { el, number, range } from "../../core/dom.js";
import { photo, pictureAt } from "../../core/photos.js";

/**
 * @import { BatchContext } from "../../core/stage.js"
 * @import { ShownPicture, Tile } from "../../protocol.js"
 */

const [WIDEST, TALLEST, SMALL, LEAST] = [360, 230, 84, 24];

/** The parts of a tile that are in no row. @param {number[][]} cut @param {Tile} tile */
const lostRanges = (cut, { first, stop }) =>
  cut.map(([from, to]) => [Math.max(from, first), Math.min(to, stop)]).filter(([from, to]) => from < to);

/** How many image tokens some tiles have, and how many of those are cut. @param {number[][]} cut @param {Tile[]} tiles */
export function tally(cut, tiles) {
  const sum = (/** @type {number[][]} */ ranges) => ranges.reduce((total, [from, to]) => total + to - from, 0);
  return {
    all: sum(tiles.map(({ first, stop }) => [first, stop])),
    lost: sum(tiles.flatMap((tile) => lostRanges(cut, tile))),
  };
}

/** @param {BatchContext} context @param {number} source @param {ShownPicture} picture @param {number} place
 * @param {number} zoom Less than 1 where pictures share the room. */
export function figure(context, source, picture, place, zoom) {
  const { cut, label, unbanded } = context.model.sources[source];
  const { size, tiles, grid, message } = picture;
  const placed = tiles.filter((tile) => tile.place);
  const others = tiles.filter((tile) => !tile.place);
  const [rows, columns] =
    grid ?? [0, 1].map((axis) => Math.max(0, ...placed.map((tile) => tile.place?.[axis] ?? 0)) + 1);
  const isAlone = tiles.length === 1;
  const widest = Math.min(WIDEST * zoom, context.width - (isAlone ? 12 : SMALL + 24));
  const scale = Math.min(widest / size[0], (TALLEST * zoom) / size[1]);
  /** @param {number} by @param {...unknown} over */
  const canvas = (by, ...over) => {
    const [width, height] = size.map((side) => Math.max(Math.round(side * by), LEAST));
    const style = `width:${width}px;height:${height}px`;
    return el("div.tv-canvas", { style }, photo(pictureAt(source, place)), over);
  };
  const tile = (/** @type {Tile} */ each) => tileNode(context, source, each, each.place ? [rows, columns] : [1, 1]);
  const main = canvas(scale, grid ? patches(context, source, tiles[0], grid) : (isAlone ? tiles : placed).map(tile));
  const isOverview = placed.length > 0 && others.length === 1;
  const beside = isOverview
    ? [canvas((SMALL * zoom) / Math.max(...size), tile(others[0])), el("span.tv-quiet", {}, "and the whole")]
    : !isAlone && others.map((each) => el("div.tv-canvas.tv-unplaced", {}, tile(each)));

  const { all, lost } = tally(cut, tiles);
  const layout = grid
    ? `${number(rows)} rows of ${number(columns)} patches`
    : placed.length
      ? `${number(placed.length)} tiles`
      : !isAlone && `${number(tiles.length)} runs, whose places the processor does not tell`;
  const name = `${context.model.sources.length > 1 ? `${label}, ` : ""}message ${message + 1}`;
  const facts = [name, size.map(number).join(" × "), layout, !unbanded && `${number(all)} tokens`].filter(Boolean);
  const says = facts.join(" · ");
  return el(
    "figure.tv-seen-picture",
    {},
    el(
      "div.tv-canvases",
      { role: "img", "aria-label": `The picture of ${says}` },
      main,
      beside && el("div.tv-rest", { style: `width:${SMALL * zoom}px` }, beside),
    ),
    el("figcaption.tv-quiet", {}, says, lost > 0 && [" · ", el("b.tv-cut-count", {}, `${number(lost)} cut`)]),
  );
}

/** @param {BatchContext} context @param {number} source @param {Tile} tile */
function linked({ model }, source, { first }) {
  return { "data-k": `t${source}.${first}`, "data-fold": model.folds.of({ source, index: first })?.run };
}

/** @param {number[]} grid @param {number} row @param {number} column @param {number} [down] @param {number} [across] */
const box = ([rows, columns], row, column, down = 1, across = 1) =>
  `top:${(100 * row) / rows}%;left:${(100 * column) / columns}%;` +
  `height:${(100 * down) / rows}%;width:${(100 * across) / columns}%`;

/** @param {BatchContext} context @param {number} source @param {Tile} tile @param {number[]} grid */
function tileNode(context, source, tile, grid) {
  const { all, lost } = tally(context.model.sources[source].cut, [tile]);
  const [row, column] = tile.place ?? [0, 0];
  const look = lost === all ? ".tv-struck" : lost ? ".tv-torn" : "";
  const count = lost && lost < all ? `${number(lost)} cut` : number(all);
  const attributes = { ...linked(context, source, tile), style: box(grid, row, column) };
  return el(`span.tv-tile${look}`, attributes, el("span", {}, count));
}

/**
 * There may be thousands, so they are lines, and the pointer's place says which is meant.
 * @param {BatchContext} context @param {number} source @param {Tile} tile @param {number[]} grid
 */
function patches(context, source, tile, grid) {
  const { model, linker } = context;
  const [rows, columns] = grid;
  const cell = (/** @type {number} */ token) => [
    Math.floor((token - tile.first) / columns),
    (token - tile.first) % columns,
  ];
  const struck = lostRanges(model.sources[source].cut, tile).flatMap(([from, to]) => {
    const [[top, left], [bottom, right]] = [cell(from), cell(to)];
    const boxes =
      top === bottom
        ? [[top, left, 1, right - left]]
        : [
            [top, left, 1, columns - left],
            [top + 1, 0, bottom - top - 1, columns],
            [bottom, 0, 1, right],
          ];
    return boxes
      .filter(([, , down, across]) => down && across)
      .map(([row, column, down, across]) =>
        el("span.tv-struck-patches", { style: box(grid, row, column, down, across) }),
      );
  });
  const lines = [
    ...range(1, rows).map((row) => `M0 ${row}H${columns}`),
    ...range(1, columns).map((at) => `M${at} 0V${rows}`),
  ];
  const { "data-fold": run } = linked(context, source, tile);
  const sheet = el(
    "svg.tv-patches",
    { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", "data-fold": run },
    el("path", { d: lines.join(""), "stroke-width": Math.min(1, 24 / Math.max(rows, columns)) }),
  );
  const cursor = el("span.tv-patch");
  /** @param {number} token */
  const mark = (token) => {
    const [row, column] = cell(token);
    cursor.setAttribute("style", box(grid, row, column));
    cursor.setAttribute("data-k", `t${source}.${token}`);
  };
  sheet.addEventListener("pointermove", (/** @type {PointerEvent} */ { clientX, clientY }) => {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    const step = (/** @type {number} */ share, /** @type {number} */ count) =>
      Math.max(0, Math.min(Math.floor(share * count), count - 1));
    const token = tile.first + step((clientY - top) / height, rows) * columns + step((clientX - left) / width, columns);
    mark(token);
    linker.light(`t${source}.${token}`, sheet);
  });
  linker.follow(sheet, (/** @type {string} */ key) => {
    const token = model.find(key);
    const fold = model.folds.of(token);
    // A chip stands for all of the patches.
    if (fold?.isOpen && fold.run === run) mark(token?.index ?? 0);
    else cursor.removeAttribute("data-k");
  });
  return [struck, sheet, cursor];
}
