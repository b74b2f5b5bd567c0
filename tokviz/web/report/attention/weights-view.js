// The real model's attention weights for one head, with the mask and without it.
import { el, heading, range } from "../../core/dom.js";
import { runControls } from "../proof-view.js";
import { chosenRow } from "./attention-view.js";
import { squareView } from "./square.js";

/**
 * @import { BatchContext } from "../../core/stage.js"
 * @import { AttentionPayload, AttentionStatus } from "../../protocol.js"
 */

// A weight under this is not drawn.
const FAINTEST = 0.002;
const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;

/** @param {BatchContext} context @param {AttentionStatus} status */
export function weightsView(context, status) {
  // While max_length is dragged, the weights are of another row than the one on screen.
  const result = context.state.length == null ? status.result : null;
  return el(
    "div.tv-section.tv-weights",
    {},
    heading("What the real model attends to", "its own weights for this row; stronger colour is more attention"),
    runControls(context, status, { type: "attend", row: chosenRow(context) }, { type: "stop-attending" }),
    result && [
      el("p", {}, result.says),
      el(
        "div.tv-attention",
        {},
        weighted(context, result, true),
        weighted(context, result, false),
        headPicker(context, result),
      ),
    ],
  );
}

/** @param {BatchContext} context @param {AttentionPayload} result @param {boolean} isMasked */
function weighted(context, { row, masked, unmasked, titles, shares }, isMasked) {
  const { content, ids } = context.model.rows[row];
  const [weights, title] = isMasked ? [masked, titles[0]] : [unmasked, titles[1]];
  const whole = `${shares[isMasked ? 0 : 1]} goes to padding`;
  const caption = el("span", {}, whole);
  /** @param {?number} from */
  const onLine = (from) => {
    const leak = weights[from ?? 0].reduce((sum, weight, to) => sum + (content[to] === "0" ? weight : 0), 0);
    const isReal = from != null && content[from] === "1";
    caption.textContent = isReal ? `${context.model.name(ids[from])} gives ${percent(leak)} to padding` : whole;
  };
  const square = squareView(context, row, {
    name: title,
    description: title,
    room: Math.max(context.width / 2 - 16, Math.min(context.width, 300)),
    onLine,
    draw: ({ x, y, cell }) => [
      el("rect.tv-off", { x: x(0), y: y(0), width: ids.length * cell, height: ids.length * cell }),
      weights.map((line, from) =>
        line.map((weight, to) => {
          const box = { x: x(to), y: y(from), width: cell, height: cell, opacity: Math.sqrt(weight) };
          return (
            content[from] === "1" && weight > FAINTEST && el(content[to] === "1" ? "rect.tv-on" : "rect.tv-leak", box)
          );
        }),
      ),
    ],
  });
  square.addEventListener("pointerleave", () => onLine(null));
  return el("div.tv-weighted", {}, el("b", {}, title), caption, square);
}

/** @param {BatchContext} context @param {AttentionPayload} result */
function headPicker({ act }, { layer, head, leaks }) {
  /** @param {"layer" | "head"} name @param {string[]} labels @param {number} chosen */
  const menu = (name, labels, chosen) => {
    /** @param {Event} event */
    const onchange = ({ target }) =>
      act?.({ type: "head", layer, head, [name]: /** @type {HTMLSelectElement} */ (target).selectedIndex });
    const options = labels.map((label, each) => el("option", { selected: each === chosen }, label));
    return el("select.tv-button", { "aria-label": name, "data-name": name, onchange }, options);
  };
  const cells = leaks.map((heads, line) =>
    heads.map((leak, column) =>
      el(line === layer && column === head ? "span.tv-chosen" : "span", {
        style: `--leak:${percent(leak)}`,
        title: `layer ${line}, head ${column}: ${percent(leak)}`,
        onclick: () => act?.({ type: "head", layer: line, head: column }),
      }),
    ),
  );
  const named = (/** @type {string} */ name, /** @type {number} */ count) =>
    range(0, count).map((each) => `${name} ${each}`);
  return el(
    "div.tv-heads",
    {},
    el(
      "div.tv-bar",
      {},
      menu("layer", named("layer", leaks.length), layer),
      menu("head", named("head", leaks[0].length), head),
    ),
    el("div.tv-leaks", { style: `--heads:${leaks[0].length}`, "aria-hidden": "true" }, cells),
    el(
      "p.tv-quiet",
      {},
      "A line for each layer, and a cell for each head. The redder, the more it gives to padding that is not masked.",
    ),
  );
}
