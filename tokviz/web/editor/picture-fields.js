// A message's pictures: the size of each, and the ways to add one.
import { button, el } from "../core/dom.js";
import { removeButton } from "../core/fields.js";
import { attachPhoto, partsOf, photo } from "../core/photos.js";
import { upright } from "./upright.js";

/**
 * @import { Part } from "../core/photos.js"
 * @import { Editing } from "./editor.js"
 * @import { Message } from "./message-fields.js"
 */

// The processor runs for each new size, so it is not sent digit by digit.
const PAUSE_MILLISECONDS = 350;

/** @param {Part} part */
export const isText = (part) => part?.type === "text" && typeof part.text === "string";

/** @param {Editing} editing @param {Message} message @param {Part[]} pictures */
export function removePictures({ restructure }, message, pictures) {
  const rest = partsOf(message).filter((part) => !pictures.includes(part));
  const isPlain = rest.length < 2 && rest.every((part) => isText(part) && Object.keys(part).length === 2);
  message.content = isPlain ? (rest[0]?.text ?? "") : rest;
  restructure(null, "Removed a picture");
}

/** @param {Editing} editing @param {Message} message @param {Part} part @param {string} name */
export function pictureField(editing, message, part, name) {
  let pause = 0;
  const resize = () => {
    clearTimeout(pause);
    const [width, height] = sides.map((side) => side.valueAsNumber);
    if (!sides.every((side) => side.validity.valid) || (width === part.width && height === part.height)) return;
    Object.assign(part, { width, height });
    editing.typed();
  };
  const oninput = () => (clearTimeout(pause), (pause = window.setTimeout(resize, PAUSE_MILLISECONDS)));
  const sides = ["Width", "Height"].map((side) => {
    const value = part[side.toLowerCase()];
    const attributes = { type: "number", min: 1, required: "", value, oninput, onchange: resize };
    const label = { "aria-label": `${side} of ${name}`, title: `${side} in pixels`, placeholder: side.toLowerCase() };
    return /** @type {HTMLInputElement} */ (el("input.tv-amount", { ...attributes, ...label }));
  });
  const remove = removeButton(name, () => removePictures(editing, message, [part]));
  return el("span.tv-attached", {}, photo(part), sides[0], "×", sides[1], remove);
}

/**
 * The links that add a picture. The message's `line` takes one by drop and by paste.
 * @param {Editing} editing @param {Message} message @param {string} name @param {Element} line
 * @param {number} caret The text area that is typed in next.
 */
export function pictureAdders({ restructure }, message, name, line, caret) {
  const hint = message.role === "user" ? "Drop or paste a picture here. It stays in your browser." : "";
  const note = el("span.tv-quiet", { role: "status" }, hint);
  /** Before the closing text, where models are trained to find them. @param {Part[]} pictures */
  const add = (pictures) => {
    const { content } = message;
    const parts = Array.isArray(content) ? content : content ? [{ type: "text", text: content }] : [];
    message.content = parts.toSpliced(parts.length - Number(isText(parts.at(-1))), 0, ...pictures);
    restructure(caret, "Added a picture");
  };
  /** @param {File[]} files */
  const take = async (files) => {
    const pictures = [];
    for (const file of files) {
      const read = await upright(file).catch(() => null);
      if (!read) {
        note.className = "tv-stand-in";
        note.textContent = `This browser cannot read “${file.name}” as a picture: pick another, or give just its size.`;
        return;
      }
      const part = { type: "image", width: read.width, height: read.height };
      attachPhoto(part, read.address);
      pictures.push(part);
    }
    if (pictures.length) add(pictures);
  };
  takeFiles(line, take);
  const onchange = () => (take([...(picker.files ?? [])]), (picker.value = ""));
  const picker = /** @type {HTMLInputElement} */ (
    el("input", { type: "file", accept: "image/*", multiple: "", hidden: "", onchange })
  );
  const addSize = () => add([{ type: "image", width: 640, height: 480 }]);
  return [
    note,
    picker,
    button("+ picture", () => picker.click(), { "aria-label": `Add picture to ${name}` }, "tv-link"),
    button("+ just a size", addSize, { "aria-label": `Add just a size to ${name}` }, "tv-link"),
  ];
}

/** @param {Element} node @param {(files: File[]) => void} take */
function takeFiles(node, take) {
  node.addEventListener("dragleave", () => node.classList.remove("tv-dropping"));
  for (const type of ["dragover", "drop", "paste"])
    node.addEventListener(type, (event) => {
      const data =
        event instanceof ClipboardEvent ? event.clipboardData : /** @type {DragEvent} */ (event).dataTransfer;
      // An office program copies a picture of the text along with the text.
      const isCopiedText = type === "paste" && data?.types.includes("text/html") && data.getData("text/plain").trim();
      if (!data?.types.includes("Files") || (isCopiedText && !/^\S+:\/\/\S+$/.test(isCopiedText))) return;
      event.preventDefault();
      node.classList.toggle("tv-dropping", type === "dragover");
      if (type !== "dragover") take([...data.files]);
    });
}
