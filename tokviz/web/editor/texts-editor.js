// A list of inputs to add to, remove from and paste into: texts, pairs, prompts with answers, or words.
import { ANSWERS, TAGS, WORDS, jsonList, plain } from "./columns.js";
import { button, el, number } from "../core/dom.js";
import { pasteMenu, removeButton, textField } from "../core/fields.js";

// More fields than this would freeze the page. The server names the limit.
const MOST_FIELDS = 1100;

const linesOf = (text) => text.split(/\r\n|\r|\n/).filter((line) => line.trim());

export const textsEditor = listEditor("text", [plain("texts", "Text", "Type or paste a text")]);
export const pairsEditor = listEditor("pair", [plain("texts", "First text"), plain("pairs", "Second text"), ANSWERS]);
export const completionsEditor = listEditor("text", [plain("texts", "Prompt"), plain("completions", "Answer")]);
export const targetsEditor = listEditor("text", [plain("texts", "Source"), plain("targets", "Target")]);
export const wordsEditor = listEditor("text", [WORDS, TAGS]);

/** An editor with one line for each input, and in it one field for each column in use. */
function listEditor(noun, all) {
  /** @param {import("./editor.js").Editing} desk */
  return ({ inputs, typed, restructure }) => {
    const columns = all.filter(({ key }) => inputs[key]);
    const count = inputs[columns[0].key].length;
    // A pasted line holds its fields with a tab between them, as a spreadsheet copies them.
    const fieldsOf = (line) =>
      line.match(new RegExp(`^${"([^\\t]*)\\t?".repeat(columns.length - 1)}(.*)$`, "s")).slice(1);
    const replace = (start, removed, lines, focus, step) => {
      columns.forEach(({ key, read }, column) => {
        const added = lines.map((line) => read(fieldsOf(line)[column]));
        inputs[key] = [...inputs[key].slice(0, start), ...added, ...inputs[key].slice(start + removed)];
      });
      restructure(focus == null ? null : focus * columns.length, step);
    };
    const line = (index) => {
      const split = button("", () => replace(index, 1, linesOf(areas[0].value), index), {}, "tv-link");
      const note = el("span.tv-quiet", {}, "This is not a list of strings, so it is split at spaces.");
      const annotate = () => {
        note.hidden = !(
          columns[0].key === "words" &&
          /^\s*\[\s*["']/.test(areas[0].value) &&
          !jsonList(areas[0].value)
        );
        const lines = columns[0].key === "texts" && columns.length === 1 ? linesOf(areas[0].value).length : 0;
        split.hidden = lines < 2 || lines > MOST_FIELDS;
        split.textContent = `Split into ${number(lines)} texts`;
      };
      const areas = columns.map(({ key, label, placeholder, show, read }) => {
        const changed = (value) => ((inputs[key][index] = read(value)), annotate(), typed());
        return textField(`${label} ${index + 1}`, show(inputs[key][index], inputs, index), changed, placeholder);
      });
      for (const { tie } of columns) tie?.(inputs, index, areas, typed);
      annotate();
      const remove =
        count > 1 &&
        removeButton(`${noun} ${index + 1}`, () =>
          replace(index, 1, [], Math.max(index - 1, 0), `Removed ${noun} ${index + 1}`),
        );
      return el("div.tv-input", { style: `--fields:${columns.length}` }, areas, remove, split, note);
    };
    const take = (keep) => (text, close) => {
      if (!linesOf(text).length) return;
      close();
      replace(keep ? count : 0, count, linesOf(text), null, "Pasted lines");
    };
    const hint = columns.length > 1 ? "One a line, with a tab between its parts" : "One text a line";
    const paste = pasteMenu("Paste lines", "Lines to paste", hint, {
      [`Replace the ${noun}s`]: take(false),
      "Add to them": take(true),
    });
    const body = Array.from({ length: Math.min(count, MOST_FIELDS) }, (_, index) => line(index));
    const switches = all
      .filter(({ optional }) => optional)
      .map(({ key, read, optional, first }) => {
        const flip = () => {
          inputs[key] = inputs[key]
            ? null
            : Array.from({ length: count }, (_, index) => first?.(inputs, index) ?? read(""));
          restructure(inputs[key] ? all.length - 1 : 0, inputs[key] ? undefined : `Removed the ${optional}`);
        };
        return button(inputs[key] ? `Remove ${optional}` : `+ Add ${optional}`, flip);
      });
    return { body, tools: [paste, switches, button(`+ Add ${noun}`, () => replace(count, 0, [""], count))] };
  };
}
