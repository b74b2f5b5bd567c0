// The photographs behind a case's pictures. They never leave this tab: the case holds only their sizes.
import { el } from "./dom.js";

/** @typedef {Record<string, any>} Part */

/** @type {WeakMap<Part, string>} */
const addresses = new WeakMap();
/**
 * The server's copy of the chats, as after Undo, has new parts. They get the photographs that were last seen with
 * the same sizes in the same order.
 * @type {Map<string, (string | undefined)[]>}
 */
const bySizes = new Map();
/** @type {Part[][]} The pictures of each chat in the editor. */
let current = [];

/** @param {Part} part */
export const isPicture = (part) => /(^|_)image(_|$)/.test(part?.type ?? "");

/** @param {Part} message @returns {Part[]} */
export const partsOf = ({ content }) => (Array.isArray(content) ? content : []);

/** @param {Part} part @param {string} address */
export const attachPhoto = (part, address) => addresses.set(part, address);

/** @param {Part[][]} chats */
function take(chats) {
  current = chats.map((messages) => messages.flatMap(partsOf).filter((part) => isPicture(part) && part.width));
  return JSON.stringify(current.flat().map(({ width, height }) => [width, height]));
}

/** @param {Part[][]} chats */
export function notePhotos(chats) {
  const sizes = take(chats);
  bySizes.set(
    sizes,
    current.flat().map((part) => addresses.get(part)),
  );
}

/** @param {Part[][]} chats */
export function recallPhotos(chats) {
  const known = bySizes.get(take(chats)) ?? [];
  current.flat().forEach((part, place) => known[place] && attachPhoto(part, known[place]));
}

/** @param {number} chat @param {number} place @returns {Part | undefined} */
export const pictureAt = (chat, place) => current[chat]?.[place];

/** The photograph, or a stand-in for one. @param {Part | undefined} part */
export function photo(part) {
  const src = part && addresses.get(part);
  return src ? el("img.tv-photo", { src, alt: "", draggable: "false" }) : el("span.tv-photo.tv-no-photo");
}
