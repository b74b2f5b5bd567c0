// Who sees whom: for one row, the positions that each position may attend to, and the mask that hides each other one.
import { el, range } from "../../core/dom.js";
import { sight } from "./masks.js";
import { positionIds } from "./positions-view.js";
import { squareView } from "./square.js";

/**
 * @import { BatchContext } from "../../core/stage.js"
 * @import { Mask } from "./masks.js"
 */

const PICTURES =
  "Image tokens are drawn as if they were text. Some models let those of one picture see each other both ways, " +
  "or number them by their place in it. That was not checked.";
const MASKS = {
  padding: ["padding mask", "hides the padding from every token"],
  causal: ["causal mask", "hides what comes later, in a decoder"],
  packed: ["packed boundaries", "hide the other texts of the row"],
};

/** @param {BatchContext} context */
export const chosenRow = ({ state, model }) => Math.min(state.attentionRow, model.rows.length - 1);

/**
 * @param {BatchContext} context
 * @param {{positions?: boolean, masks?: boolean}} [shows] Without masks, it is the square before any is applied.
 */
export function attentionView(context, { positions = true, masks = true } = {}) {
  const { model, state } = context;
  const number = chosenRow(context);
  const row = model.rows[number];
  const size = row.ids.length;
  const mask = model.appliesMask ? row.mask : "1".repeat(size);
  const applies = { padding: mask.includes("0"), causal: model.kind === "decoder", packed: row.starts.length > 1 };
  const offered = /** @type {Mask[]} */ (Object.keys(MASKS)).filter((name) => masks && applies[name]);
  const on = offered.filter((name) => !state.masksOff.includes(name));
  const hasImages = row.runs.some(([source]) => model.sources[source].images);
  const square = squareView(context, number, {
    name: "attention",
    description: "Who sees whom",
    room: context.width,
    draw: ({ x, y, bands }) =>
      bands.slice(0, -1).map((from, line) => {
        const thickness = y(bands[line + 1]) - y(from);
        const height = thickness + (thickness < 5 ? 0.5 : 0);
        const stretches = sight(from, { mask, starts: row.starts }, on).map(({ start, stop, by }) =>
          el(by ? `rect.tv-by-${by}` : "rect.tv-on", { x: x(start), y: y(from), width: x(stop) - x(start), height }),
        );
        return el(row.content[from] === "1" || !masks ? "g" : "g.tv-ignored", {}, stretches);
      }),
  });
  const faded = masks && row.content.includes("0") ? " Faded lines are those of the padding itself." : "";
  const mismatch = masks && mismatchNote(row.content, mask);
  const aside = el(
    "div.tv-aside",
    {},
    model.rows.length > 1 && rowPicker(context, number),
    el(
      "p",
      {},
      masks
        ? `Read across: a blue cell means that the token on the left sees the one above.${faded}`
        : "With no mask, every token sees every token.",
    ),
    offered.map((name) => maskSwitch(context, name)),
    mismatch && el("p.tv-stand-in", {}, mismatch),
    masks &&
      !offered.length &&
      !mismatch &&
      el("p.tv-quiet", {}, "No mask hides anything: this row has no padding, and an encoder reads both ways."),
    hasImages && el("p.tv-quiet", {}, PICTURES),
    positions && (!hasImages || row.positions) && positionIds(model, row),
  );
  return el("div.tv-attention", {}, square, aside);
}

/** @param {string} content @param {string} mask */
function mismatchNote(content, mask) {
  /** @param {string} digit @param {string} noun */
  const wrong = (digit, noun) => {
    const { length } = range(0, mask.length).filter((at) => mask[at] === digit && content[at] !== digit);
    return length > 0 && `${length} ${noun}${length > 1 ? "s" : ""}`;
  };
  const [read, hidden] = [wrong("1", "cell"), wrong("0", "real token")];
  const faults = [
    read && `No mask hides ${read} of padding in this row, which the model reads as text.`,
    hidden && `The mask hides ${hidden}.`,
  ];
  return faults.filter(Boolean).join(" ") || null;
}

/** @param {BatchContext} context @param {Mask} name */
function maskSwitch({ state, change }, name) {
  const isOn = !state.masksOff.includes(name);
  const onchange = () =>
    change({ masksOff: isOn ? [...state.masksOff, name] : state.masksOff.filter((each) => each !== name) });
  const [label, does] = MASKS[name];
  return el(
    "label.tv-mask-switch",
    {},
    el("input", { type: "checkbox", checked: isOn, "data-name": label, onchange }),
    el(`span.tv-swatch.tv-by-${name}`),
    el("span", {}, el("b", {}, label), " ", el("span.tv-quiet", {}, does)),
  );
}

/** @param {BatchContext & {attention?: unknown}} context @param {number} number */
function rowPicker({ model, change, act, attention }, number) {
  /** @param {Event} event */
  const onchange = ({ target }) => {
    const row = /** @type {HTMLSelectElement} */ (target).selectedIndex;
    change({ attentionRow: row });
    if (attention) act?.({ type: "attention-row", row });
  };
  return el(
    "select.tv-button",
    { "aria-label": "Row", "data-name": "attention row", onchange },
    model.rows.map(({ label }, each) => el("option", { selected: each === number }, label)),
  );
}
