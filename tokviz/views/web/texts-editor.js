// A list of texts to add to, remove from and paste into.
import { button, el, fill, number } from "./dom.js";
import { menu, removeButton, textField } from "./fields.js";

// More fields than this would freeze the page. The server names the limit.
const MOST_FIELDS = 1100;

const linesOf = (text) => text.split(/\r\n|\r|\n/).filter((line) => line.trim());

/**
 * @param {{texts: string[]}} inputs Changed in place.
 * @param {() => void} typed
 * @param {(focus?: number) => void} restructure Draw again, after texts were added or removed.
 */
export function textsEditor(inputs, typed, restructure) {
  const { texts } = inputs;
  const replace = (start, count, added, focus) => {
    inputs.texts = [...texts.slice(0, start), ...added, ...texts.slice(start + count)];
    restructure(focus);
  };
  const body = texts.slice(0, MOST_FIELDS).map((text, index) => {
    const split = button("", () => replace(index, 1, linesOf(texts[index]), index), {}, "tv-link");
    const offerSplit = () => {
      const lines = linesOf(texts[index]).length;
      split.hidden = lines < 2 || lines > MOST_FIELDS;
      split.textContent = `Split into ${number(lines)} texts`;
    };
    const changed = (value) => ((texts[index] = value), offerSplit(), typed());
    offerSplit();
    return el(
      "div.tv-input",
      {},
      textField(`Text ${index + 1}`, text, changed, "Type or paste a text"),
      texts.length > 1 && removeButton(`text ${index + 1}`, () => replace(index, 1, [], Math.max(index - 1, 0))),
      split,
    );
  });
  const add = button("+ Add text", () => replace(texts.length, 0, [""], texts.length));
  return { body, tools: [pasteMenu((lines, keep) => replace(keep ? texts.length : 0, texts.length, lines)), add] };
}

function pasteMenu(take) {
  const area = el("textarea.tv-field.tv-paste", { "aria-label": "Lines to paste", rows: 7, placeholder: "One text a line", autofocus: "" });
  const finish = (keep) => () => {
    if (!linesOf(area.value).length) return area.focus();
    node.close();
    take(linesOf(area.value), keep);
  };
  const buttons = [button("Replace the texts", finish(false), {}, "tv-button.tv-primary"), button("Add to them", finish(true))];
  // The area joins the page only while it is open, so that text 1 is the page's first text area.
  const node = menu("Paste lines", [], () => fill(node.panel, area, el("div.tv-bar", {}, buttons)));
  node.panel.addEventListener("toggle", ({ newState }) => newState === "closed" && area.remove());
  return node;
}
