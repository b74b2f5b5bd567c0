// The Examples menu, which is searched by a few words or by a whole traceback.
import { el, fill } from "../core/dom.js";
import { menu, menuItem } from "../core/fields.js";

/**
 * @import { ExamplePayload } from "../protocol.js"
 * @import { Action } from "./outbox.js"
 */

/** As `words` in tokviz/tracebacks/known.py, which the signs are written for. @param {string} text */
const words = (text) => (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join(" ");

// People word the same fault with and without these.
const FILLER = /^(?:an?|the|my|i|is|are|was|has|have|do|does|doesn|don|t|to|of|in|for|with|and|no|not|error|warning)$/;
const LEAST_SHARE = 0.6;

/**
 * The examples whose message is in the query, or else those that have each of its words, or else the nearest.
 * @param {ExamplePayload[]} examples @param {string} query
 */
function found(examples, query) {
  const said = words(query);
  if (!said) return { matches: query.trim() ? [] : examples };
  const signed = examples.filter(({ error }) => error && new RegExp(`\\b(?:${error.sign})\\b`).test(said));
  if (signed.length) return { matches: signed };
  // The numbers in a message are those of the reader's own batch.
  const all = said.split(" ").filter((word) => !/^\d+$/.test(word) || !/[a-z]/.test(said));
  /** @param {string[]} wanted @param {boolean} readsSigns Those hold every other wording, so they match much more. */
  const counts = (wanted, readsSigns) =>
    examples.map(({ title, note, shows, error }) => {
      const has = ` ${words([title, note, shows, error?.message, error?.cause, readsSigns ? error?.sign : ""].join(" "))}`;
      return wanted.filter((word) => has.includes(` ${word}`)).length;
    });
  /** @param {number[]} scores @param {number} least */
  const reaching = (scores, least) => examples.filter((_, at) => scores[at] >= least);
  const matches = [false, true].map((signs) => reaching(counts(all, signs), all.length)).find(({ length }) => length);
  // A program's own words are exact: “IndexError: list index out of range” is no near wording of another error.
  if (matches || /[a-z](?:Error|Exception)\b/.test(query)) return { matches: matches ?? [] };
  const stems = all.filter((word) => !FILLER.test(word)).map((word) => word.replace(/(?<=.{3})(?:ing|ed|e?s)$/, ""));
  const near = counts(stems, true);
  return { matches: reaching(near, Math.max(...near, stems.length * LEAST_SHARE, 1)), isNear: true };
}

const ownProgram = () => [
  "To see what your own model was given, run ",
  el("code", {}, "tokviz run -- python your_script.py"),
];

/** @param {ExamplePayload[]} examples @param {(action: Action) => void} act */
export function examplesMenu(examples, act) {
  /** @param {ExamplePayload} example */
  const item = ({ title, note, error }) => {
    const choice = menuItem(title, note, () => (node.close(), act({ type: "example", title })));
    if (error && field.value) choice.append(el("span.tv-library-says", {}, error.message));
    return choice;
  };
  const show = () => {
    const { matches, isNear } = found(examples, field.value);
    const groups = Map.groupBy(matches, ({ group }) => group);
    fill(
      list,
      Array.from(groups, ([group, members]) => [el("div.tv-group", {}, group), members.map(item)]),
    );
    const isError = field.value && matches.every(({ error }) => error);
    fill(
      outcome,
      matches.length ? isNear && "These are the nearest. " : "No example matches. ",
      isError && ownProgram(),
    );
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !field.value) return;
    // The focus returns to the menu's button, which the same key would press.
    event.preventDefault();
    list.querySelector("button")?.click();
  };
  const field = el("input.tv-field", {
    type: "search",
    "aria-label": "Search the examples",
    placeholder: "Search, or paste an error or a traceback",
    autofocus: "",
    autocomplete: "off",
    spellcheck: "false",
    oninput: show,
    onkeydown,
  });
  const [list, outcome] = [el("div"), el("p.tv-quiet.tv-outcome", { role: "status" })];
  // The field joins the page only while the menu is open, so that the page does not load with the focus asked for.
  const node = menu("Examples", [], () => {
    field.value = "";
    show();
    fill(node.panel, field, list, outcome);
  });
  return node;
}

/** The library's message for the example that is open. @param {string} message */
export const saidView = (message) =>
  el(
    "div.tv-raises",
    {},
    el("p", {}, el("b", {}, "The library says "), el("samp", {}, message)),
    el("p.tv-quiet", {}, ownProgram()),
  );
