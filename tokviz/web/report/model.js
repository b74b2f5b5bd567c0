// A batch as the views see it. A token of a text has the key "t<source>.<index>" wherever it appears;
// a cell that no text stands behind (a special token, padding) has "c<row>.<position>".
import { spelled } from "../core/glyphs.js";
import { Folds } from "./pictures/folds.js";

/**
 * @import { BatchPayload } from "../protocol.js"
 *
 * @typedef {object} Token
 * @property {string} key
 * @property {number} id
 * @property {string} look The classes that style it.
 * @property {number} [source]
 * @property {number} [index]
 */

export const IGNORED = -100;
const [BYTES, CONTINUES, SPECIAL] = [1, 2, 4];

/** The start and end of each token in turn. */
function summed(steps) {
  const sums = steps.slice();
  for (let at = 1; at < sums.length; at++) sums[at] += sums[at - 1];
  return sums;
}

function wordIds(steps) {
  let word = 0;
  return steps.map((step) => (typeof step === "number" ? (word += step) : step));
}

export class Model {
  /** @param {BatchPayload} batch */
  constructor(batch, raw, opened = new Set()) {
    Object.assign(this, batch);
    this.sources = batch.sources.map((source) => ({ ...source, spans: source.steps && summed(source.steps) }));
    this.rows = batch.rows.map((row) => ({ ...row, words: row.wordSteps && wordIds(row.wordSteps) }));
    this.dropped = new Set(batch.dropped);
    this.width = batch.rows.reduce((most, row) => Math.max(most, row.ids.length), 0);
    // "##" is what people know WordPiece by, while "Ġ" and "▁" only puzzle them.
    this.raw = raw ?? Boolean(batch.prefix);
    this.unknown = batch.sources.map(({ unknown }) => new Set(unknown));
    this.characters = new Map();
    this.names = new Map();
    this.folds = new Folds(this, opened);
  }

  isBytes(id) {
    return Boolean(this.pieces[id][2] & BYTES);
  }

  isBlank(id) {
    return !this.pieces[id][1].trim();
  }

  /** A token's name in a cell. */
  name(id) {
    if (!this.names.has(id)) {
      const [token, text, flags] = this.pieces[id];
      const readable = id === this.eos && token.length > 7 ? "EOS" : (flags & CONTINUES ? "…" : "") + spelled(text);
      this.names.set(id, this.raw ? spelled(token) : flags & BYTES ? text : readable);
    }
    return this.names.get(id);
  }

  /** A source's text, indexed by code point as offsets are. */
  letters(source) {
    if (!this.characters.has(source)) {
      const { text } = this.sources[source];
      this.characters.set(source, /[\ud800-\udfff]/.test(text) ? Array.from(text) : text);
    }
    return this.characters.get(source);
  }

  slice(source, start, end) {
    const part = this.letters(source).slice(start, end);
    return typeof part === "string" ? part : part.join("");
  }

  span(source, index) {
    return this.sources[source].spans?.slice(2 * index, 2 * index + 2);
  }

  /** The library's own offsets of a cell, which for words count from the start of each word. */
  offsets({ offsets, runs }, at) {
    if (offsets !== "spans") return offsets?.slice(2 * at, 2 * at + 2);
    const run = runs.find(([, , start, length]) => start <= at && at < start + length);
    return run ? this.span(run[0], run[1] + at - run[2]) : [0, 0];
  }

  /** The characters under a token; empty for a token that has none. */
  excerpt({ source, index }) {
    const span = source == null ? null : this.span(source, index);
    return span ? this.slice(source, ...span) : "";
  }

  /** @returns {Token} */
  token(source, index) {
    const { ids, colours, cut } = this.sources[source];
    const token = { key: `t${source}.${index}`, id: ids[index], source, index, look: `tv-c${colours[index]}` };
    if (cut.some(([first, stop]) => first <= index && index < stop)) token.look = "tv-cut";
    else if (this.unknown[source].has(index)) token.look = "tv-unknown";
    else if (this.pieces[token.id][2] & SPECIAL) token.look = "tv-special";
    return token;
  }

  /** @returns {Token} */
  cell(row, position) {
    const { runs, ids, content } = this.rows[row];
    for (const [source, first, at, length] of runs) {
      if (at <= position && position < at + length) return this.token(source, first + position - at);
    }
    return {
      key: `c${row}.${position}`,
      id: ids[position],
      look: content[position] === "1" ? "tv-special" : "tv-padding",
    };
  }

  /** @returns {?Token} Null for a key that an edit has removed. */
  find(key) {
    const [owner, index] = key.slice(1).split(".").map(Number);
    const [owners, get] = key[0] === "t" ? [this.sources, this.token] : [this.rows, this.cell];
    return index < (owners[owner]?.ids.length ?? 0) ? get.call(this, owner, index) : null;
  }

  /** @returns {[number, number][]} Every row and position that holds the token: none if cut, several in windows. */
  places(key) {
    const [owner, index] = key.slice(1).split(".").map(Number);
    if (key[0] === "c") return [[owner, index]];
    return this.runsOf(owner)
      .filter(([, first, length]) => first <= index && index < first + length)
      .map(([row, first, , at]) => [row, at + index - first]);
  }

  /** @returns {[number, number, number, number][]} Row, first token, length and position of each stretch of a source. */
  runsOf(source) {
    if (!this.runs) {
      this.runs = this.sources.map(() => []);
      this.rows.forEach(({ runs }, row) =>
        runs.forEach(([owner, first, at, length]) => this.runs[owner].push([row, first, length, at])),
      );
    }
    return this.runs[source];
  }

  /** A decoder shifts its labels itself: the token whose output is scored against this token's label, if it has one. */
  predictor(key) {
    const [row, at] = this.places(key)[0] ?? [];
    const label = this.predictsNext ? this.rows[row]?.labels?.[at] : null;
    return label == null || label === IGNORED || at === 0 ? null : { ...this.cell(row, at - 1), at: at - 1 };
  }

  /** Everything about a token, in one line. */
  describe(key) {
    const token = this.find(key);
    const [raw, text] = this.pieces[token.id];
    const [place] = this.places(key);
    const offsets = place && this.offsets(this.rows[place[0]], place[1]);
    const span = token.source == null ? null : (offsets ?? this.span(token.source, token.index));
    const before = this.predictor(key);
    return [
      spelled(raw),
      before && `its label is predicted at position ${before.at}, after ${this.name(before.id)}`,
      this.folds.describe(token),
      `id ${token.id}`,
      this.isBytes(token.id) && `bytes ${text}`,
      span && `characters ${span[0]}–${span[1]}`,
      place ? `${this.rows[place[0]].label}, position ${place[1]}` : "cut: the model never sees it",
      { "tv-padding": "padding", "tv-special": "special", "tv-unknown": "unknown" }[token.look],
    ]
      .filter(Boolean)
      .join(" · ");
  }
}
