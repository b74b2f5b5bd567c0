// Making every character visible.
import { el } from "./dom.js";

const UNSEEN = /[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/u;
const SIGNS = { " ": "·", "\n": "↵", "\t": "→", "\r": "␍" };
const EMOJI_GLUE = /[\u200d\ufe0f\u{e0020}-\u{e007f}]/u;
const EMOJI = /[\p{Extended_Pictographic}\u20e3]/u;

const codePoint = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** A short text on one line, for a cell. */
export function spelled(text) {
  return Array.from(text, (each) => SIGNS[each] ?? (UNSEEN.test(each) ? `‹${codePoint(each)}›` : each)).join("");
}

/**
 * Running text as nodes. Spaces and line breaks stay real, so that it wraps, reads and copies as it was typed.
 * @param {string} text
 * @param {Set<string>} [dropped] Characters to mark as reaching no token.
 */
export function glyphs(text, dropped) {
  const nodes = [];
  const hasEmoji = EMOJI.test(text);
  let plain = "";
  for (const character of text) {
    const isDropped = dropped?.has(character);
    if (!isDropped && (!UNSEEN.test(character) || (hasEmoji && EMOJI_GLUE.test(character)))) {
      plain += character;
      continue;
    }
    nodes.push(plain, ...standIn(character, isDropped));
    plain = "";
  }
  return [...nodes, plain].filter(Boolean);
}

function standIn(character, isDropped) {
  if (character === " ") return [el("span.tv-space", {}, " ")];
  const sign = SIGNS[character];
  const look = sign ? "tv-sign" : UNSEEN.test(character) ? "tv-unseen" : "tv-seen";
  const title = isDropped ? `${codePoint(character)} reaches no token` : codePoint(character);
  const shown = sign ?? (look === "tv-seen" ? character : codePoint(character));
  const node = el(`span.${look}${isDropped ? ".tv-dropped" : ""}`, { title }, shown);
  return character === "\n" ? [node, "\n"] : [node];
}

/** The class for a cell whose text may be wider than the widest column. */
export const clipped = (text) => (cellWidth(String(text)) > 15 ? ".tv-long" : "");

/** About how many monospace cells a text takes. */
export function cellWidth(text) {
  let width = 0;
  for (const character of text) width += character.codePointAt(0) >= 0x1100 ? 1.8 : 1;
  return width;
}
