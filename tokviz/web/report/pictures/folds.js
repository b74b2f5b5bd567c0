// Runs of image tokens, each of which is drawn as one until the reader opens it.
import { floorIndex, number } from "../../core/dom.js";

/**
 * @import { RowPayload, SourcePayload } from "../../protocol.js"
 *
 * @typedef {object} Fold A run, or as much of one as has the same fate.
 * @property {string} run The same for all parts of a run, in every view.
 * @property {number} first
 * @property {number} stop
 * @property {boolean} isOpen
 *
 * @typedef {{source?: number, index?: number}} Place
 */

export class Folds {
  /** @type {Map<number, {folds: Fold[], firsts: number[]}>} */
  #bySource = new Map();
  /** @type {Map<number, Fold[]>} */
  #byRow = new Map();

  /**
   * @param {any} model Its sources, rows and width, and `runsOf`.
   * @param {Set<string>} opened
   */
  constructor(model, opened) {
    this.model = model;
    /** @type {SourcePayload[]} */
    this.sources = model.sources;
    this.opened = opened;
  }

  get hasOpen() {
    return this.sources.some((_, source) => this.whole(source).some(({ isOpen }) => isOpen));
  }

  /** The runs of a source, with their characters. @param {number} source */
  whole(source) {
    return (this.sources[source]?.images ?? []).map(([first, stop, start, end], place) => {
      const run = `${source}.${place}`;
      return { run, first, stop, start, end, isOpen: this.opened.has(run) };
    });
  }

  /** The runs, parted where a row begins or ends. @param {number} source */
  #parted(source) {
    let known = this.#bySource.get(source);
    if (!known) {
      const runs = this.whole(source);
      /** @type {number[][]} */
      const placed = runs.length && !this.sources[source].unbanded ? this.model.runsOf(source) : [];
      const edges = [...new Set(placed.flatMap(([, first, length]) => [first, first + length]))].sort((a, b) => a - b);
      const folds = runs.flatMap((run) => {
        const firsts = [run.first, ...edges.filter((edge) => run.first < edge && edge < run.stop)];
        return firsts.map((first, at) => ({ ...run, first, stop: firsts[at + 1] ?? run.stop }));
      });
      this.#bySource.set(source, (known = { folds, firsts: folds.map(({ first }) => first) }));
    }
    return known;
  }

  /** @param {?Place} token @returns {?Fold} */
  of(token) {
    if (token?.source == null || token.index == null || !this.sources[token.source].images) return null;
    const { folds, firsts } = this.#parted(token.source);
    const fold = folds[floorIndex(firsts, token.index)];
    return fold.first <= token.index && token.index < fold.stop ? fold : null;
  }

  /** Those that are drawn as one. @param {number} source */
  shut(source) {
    return this.#parted(source).folds.filter(({ isOpen, first, stop }) => !isOpen && stop - first > 1);
  }

  /** The same in a row, by position, and parted where a mask, a label or a type changes. @param {number} row */
  inRow(row) {
    let folds = this.#byRow.get(row);
    if (folds) return folds;
    /** @type {RowPayload} */
    const { runs, mask, labels, types } = this.model.rows[row];
    const fields = (/** @type {number} */ at) => `${mask[at]} ${labels?.[at]} ${types?.[at]}`;
    folds = [];
    for (const [source, from, at, length] of runs)
      for (const fold of this.shut(source)) {
        const stop = at + Math.min(fold.stop - from, length);
        for (let first = at + Math.max(fold.first - from, 0), next = first + 1; first < stop; first = next++) {
          while (next < stop && fields(next) === fields(first)) next += 1;
          if (next - first > 1) folds.push({ ...fold, first, stop: next });
        }
      }
    this.#byRow.set(row, folds);
    return folds;
  }

  /**
   * For each position, a number that it shares with those that fold with it, or 0. A column folds where some row has
   * image tokens, and the others have those or padding.
   */
  columns() {
    if (!this.sources.some(({ images }) => images)) return [];
    /** @type {{rows: RowPayload[], width: number}} */
    const { rows, width } = this.model;
    const [hasImage, parts] = [new Uint8Array(width), new Uint8Array(width + 1)];
    rows.forEach(({ content }, row) => {
      let reached = 0;
      for (const { first, stop } of [...this.inRow(row), { first: content.length, stop: content.length }]) {
        for (let at = reached; at < first; at++) if (content[at] === "1") parts[at] = parts[at + 1] = 1;
        hasImage.fill(1, first, (reached = stop));
        parts[first] = parts[stop] = 1;
      }
    });
    let group = 1;
    return Array.from(hasImage, (has, at) => ((group += parts[at]), has && group));
  }

  /** How many of a source's tokens `from` to `to` a chip stands in for. @param {number} source @param {number} from @param {number} to */
  hidden(source, from, to) {
    const overlap = (/** @type {Fold} */ { first, stop }) => Math.min(stop, to) - Math.max(first + 1, from);
    return this.shut(source).reduce((sum, fold) => sum + Math.max(overlap(fold), 0), 0);
  }

  /** The token that is drawn so many steps after another. @param {number} source @param {number} from @param {number} steps */
  ahead(source, from, steps) {
    let to = from + steps;
    for (const { first, stop } of this.shut(source)) if (from <= first && first < to) to += stop - first - 1;
    return to;
  }

  /** How far a budget of characters reaches, where runs are free. @param {number} source @param {number} budget */
  reach(source, budget) {
    return this.whole(source).reduce(
      (to, { start, end }) => (start < to ? to + Math.max(end - start - 20, 0) : to),
      budget,
    );
  }

  /** The key of what is drawn for a token. @param {string} key */
  drawnKey(key) {
    const token = this.model.find(key);
    const fold = this.of(token);
    return fold && !fold.isOpen ? `t${token.source}.${fold.first}` : key;
  }

  /** @param {number} source @param {number} index */
  #pictureOf(source, index) {
    return this.sources[source]?.pictures?.find(({ first, stop }) => first <= index && index < stop);
  }

  /** Whether a token is one of the many markers of a tiled picture, beside a shut run. @param {number} source @param {number} index */
  isBetweenTiles(source, index) {
    const tiles = this.#pictureOf(source, index)?.tiles ?? [];
    const next = tiles.find(({ stop }) => index < stop) ?? tiles.at(-1);
    if (!next || !tiles.some(({ place }) => place) || (next.first <= index && index < next.stop)) return false;
    return !this.of({ source, index: next.first })?.isOpen;
  }

  /** Where in its picture a token is. @param {Place} token */
  describe({ source = -1, index = 0 }) {
    const picture = this.#pictureOf(source, index);
    const tile = picture?.tiles.find(({ first, stop }) => first <= index && index < stop);
    if (!tile) return null;
    const [step, columns] = [index - tile.first, picture?.grid?.[1]];
    if (columns) return `patch in row ${Math.floor(step / columns) + 1}, column ${(step % columns) + 1}`;
    const where = tile.place ? `tile in row ${tile.place[0] + 1}, column ${tile.place[1] + 1}, ` : "";
    return `${where}token ${number(step + 1)} of ${number(tile.stop - tile.first)}`;
  }
}
