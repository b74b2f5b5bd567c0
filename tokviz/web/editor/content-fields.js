// What a message says: a text, or parts among which are texts and pictures.
import { button, el } from "../core/dom.js";
import { textField } from "../core/fields.js";
import { isPicture, partsOf } from "../core/photos.js";
import { isText, pictureField, removePictures } from "./picture-fields.js";

/**
 * @import { Part } from "../core/photos.js"
 * @import { Editing } from "./editor.js"
 * @import { Message } from "./message-fields.js"
 */

/** How many text areas the content has. @param {Message} message */
export const textCount = (message) => Math.max(partsOf(message).filter(isText).length, 1);

/** @param {Message} message */
export const hasOtherParts = (message) => partsOf(message).some((part) => !isText(part) && !isPicture(part));

/** @param {Editing} editing @param {Message} message @param {string} name */
export function contentFields(editing, message, name) {
  const placeholder = message.role === "tool" ? "What the tool returned" : "Type a message";
  /** @param {string} label @param {string} text @param {(text: string) => void} set */
  const field = (label, text, set) =>
    textField(label, text, (/** @type {string} */ value) => (set(value), editing.typed()), placeholder);
  if (!Array.isArray(message.content))
    return field(`Content of ${name}`, message.content ?? "", (text) => (message.content = text));

  const parts = partsOf(message);
  const [texts, pictures] = [parts.filter(isText), parts.filter(isPicture)];
  /** A message without a text gets one when it is typed. @param {Part} part */
  const textOf = (part) =>
    field(
      texts.indexOf(part) > 0 ? `Text ${texts.indexOf(part) + 1} of ${name}` : `Content of ${name}`,
      part.text,
      (text) => {
        part.text = text;
        if (!parts.includes(part)) parts.push(part);
      },
    );
  const fields = parts.map((part) => {
    if (isText(part)) return textOf(part);
    const label = `picture ${pictures.indexOf(part) + 1} of ${name}`;
    return editing.takesPictures !== false && isPicture(part) && pictureField(editing, message, part, label);
  });
  const [held, them] = pictures.length > 1 ? [`${pictures.length} pictures`, "them"] : ["a picture", "it"];
  const kept =
    editing.takesPictures === false &&
    pictures.length > 0 &&
    el(
      "span.tv-quiet",
      {},
      `This message also holds ${held}, kept for a checkpoint that can count ${them}. `,
      button(`Remove ${them}`, () => removePictures(editing, message, pictures), {}, "tv-link"),
    );
  return el("div.tv-parts", {}, fields, texts.length === 0 && textOf({ type: "text", text: "" }), kept);
}
