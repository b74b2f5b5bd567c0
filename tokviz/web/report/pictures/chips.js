// The chip that stands for a run of image tokens. The report's linker opens and shuts it.
import { el, number } from "../../core/dom.js";
import { glyphs } from "../../core/glyphs.js";

/** @import { Model } from "../model.js" */

/** @param {number} length */
export const runLabel = (length) => `image, ${number(length)} token${length === 1 ? "" : "s"}`;

/**
 * @param {{run: string, isOpen: boolean}} fold @param {number} length @param {?{key: string}} token Its first.
 * @param {string} view Tells it from the same run's chip elsewhere.
 * @param {string} [looks] @param {Record<string, unknown>} [attributes]
 */
export function imageChip({ run, isOpen }, length, token, view, looks = "", attributes = {}) {
  return el(
    `button.tv-image${looks && `.${looks}`}`,
    {
      type: "button",
      "aria-expanded": String(isOpen),
      title: isOpen ? "Fold these tokens" : "Show each token",
      "data-fold": run,
      "data-k": token?.key,
      "data-name": `${view} ${token?.key ?? run}`,
      ...attributes,
    },
    runLabel(length),
  );
}

/**
 * A source's characters `from` to `to`, with chips.
 * @param {Model} model @param {number} source @param {number} from @param {number} to @param {string} view
 * @param {Set<string>} [dropped]
 */
export function foldedText(model, source, from, to, view, dropped) {
  /** @type {unknown[]} */
  const nodes = [];
  let reached = from;
  const upTo = (/** @type {number} */ end) => glyphs(model.slice(source, reached, (reached = end)), dropped);
  for (const run of model.folds.whole(source)) {
    if (run.start < reached || run.start >= to || run.start === run.end) continue;
    const after = reached;
    const [text, token] = [upTo(run.start), model.token(source, run.first)];
    const [markers, chip] = [
      shortened(model, source, run.first, after),
      imageChip(run, run.stop - run.first, token, view),
    ];
    nodes.push(markers ? el("span.tv-named-run", {}, markers, chip) : [...text, chip]);
    if (!run.isOpen) reached = Math.min(run.end, to);
  }
  return [...nodes, upTo(to)].flat();
}

/**
 * Of the markers between two tiles, the last, which names the tile.
 * @param {Model} model @param {number} source @param {number} first The second tile's first token.
 * @param {number} from The first character that is not drawn yet.
 */
function shortened(model, source, first, from) {
  const tiles = model.sources[source].pictures?.find((each) => each.first <= first && first < each.stop)?.tiles ?? [];
  const before = tiles[tiles.findIndex((tile) => tile.first === first) - 1];
  if (!before || !model.folds.isBetweenTiles(source, first - 1)) return null;
  const [[start], [last, end]] = [model.span(source, before.stop), model.span(source, first - 1)];
  if (start !== from) return null;
  const title = model.slice(source, start, end);
  return el("span.tv-markers", { title }, start < last && "…", model.slice(source, last, end));
}

/**
 * The same for a text that no tokens stand behind.
 * @param {string} text @param {?string} token @param {Set<string>} opened @param {string} name
 */
export function foldedDecoding(text, token, opened, name) {
  if (!token) return glyphs(text);
  const escaped = token.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.split(new RegExp(`(${escaped}(?: ?${escaped})+)`)).flatMap((part, place) => {
    if (place % 2 === 0) return glyphs(part);
    const fold = { run: `${name} ${place}`, isOpen: opened.has(`${name} ${place}`) };
    return [imageChip(fold, part.split(token).length - 1, null, "decoded"), ...(fold.isOpen ? glyphs(part) : [])];
  });
}
