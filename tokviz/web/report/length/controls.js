// Two ways to move max_length: a slider, and a line on the grid. Both preview as they move, and tell the server at the
// end.
import { el, fill, floorIndex, number, pointIn } from "../../core/dom.js";

/**
 * @import { LengthPayload } from "../../protocol.js"
 * @typedef {import("../../core/stage.js").Context & {length: LengthPayload}} Context
 */

// The width of a column that is not there yet, and how many of those the line can stand beyond the batch.
const [COLUMN, REACH] = [51, 12];

// Names the drag that is under way, or the arrow key that is held, whose values the server makes one step of history.
let drag = "";
const beginDrag = () => (drag = String(Math.random()));

/** @param {Context} context @param {number} value */
function preview({ state, change, act, length }, value) {
  if (value === (state.length ?? length.value)) return;
  change({ length: value });
  if (!length.previews) act?.({ type: "length", value, drag });
}

/** @param {Context} context */
function settle({ state, act, change }) {
  change({ dragging: null });
  if (state.length != null) act?.({ type: "length", value: state.length, drag });
}

/** @param {Context} context */
export function lengthSlider(context) {
  const { state, keep, signal, length } = context;
  const value = state.length ?? length.value;
  const range = { min: String(length.least), max: String(length.most), step: String(length.step) };
  const slider = /** @type {HTMLInputElement} */ (
    keep("length", "input.tv-length-slider", { type: "range", "aria-label": "max_length", ...range })
  );
  if (Number(slider.value) !== value) slider.value = String(value);
  slider.addEventListener("pointerdown", beginDrag, { signal });
  slider.addEventListener("keydown", ({ repeat }) => repeat || beginDrag(), { signal });
  slider.addEventListener("pointerdown", () => (state.dragging = "slider"), { signal });
  slider.addEventListener("input", () => preview(context, Number(slider.value)), { signal });
  slider.addEventListener("change", () => settle(context), { signal });
  // A drag that ends where it began sends no change.
  for (const type of ["pointerup", "pointercancel"]) slider.addEventListener(type, () => settle(context), { signal });
  const isSet = length.isSet || state.length != null;
  return fill(
    keep("length", "div.tv-bar.tv-length"),
    el("code", {}, "max_length"),
    slider,
    el("span.tv-length-value", {}, isSet ? number(value) : "unset"),
  );
}

/**
 * The line after the last position that max_length allows.
 * @param {Context} context
 * @param {number[]} edges Where each column begins, and where the last ends. @param {number[]} starts Its position.
 * @param {number} width The positions in the widest row.
 */
export function cutLine({ state, length }, edges, starts, width) {
  const value = state.length ?? length.value;
  if (value > width + REACH) return null;
  const left = value < width ? edges[floorIndex(starts, value)] : edges[starts.length] + (value - width) * COLUMN;
  return { left, node: el("span.tv-cut-line", { style: `left:${left - 9}px`, title: "Drag to change max_length" }) };
}

/**
 * @param {Context} context @param {HTMLElement} view The grid's scroller.
 * @param {number[]} edges @param {number[]} starts @param {number} width
 */
export function followCutLine(context, view, edges, starts, width) {
  const { state, signal, length } = context;
  /** @param {PointerEvent} event */
  const grab = (event) => {
    if (!(event.target instanceof Element && event.target.closest(".tv-cut-line"))) return;
    event.preventDefault();
    beginDrag();
    view.setPointerCapture(event.pointerId);
    // The columns change as the line moves, so it is measured against those that it started among.
    state.dragging = { edges, starts: [...starts, width], folds: starts.length < width };
  };
  /** @param {PointerEvent} event */
  const move = (event) => {
    if (!state.dragging || state.dragging === "slider") return;
    const { edges: was, starts: positions } = state.dragging;
    const x = pointIn(view, event).x + view.scrollLeft;
    const column = floorIndex(was, x);
    const [next, after] = [was[column + 1], positions[column + 1]];
    const beyond =
      next == null
        ? (x - was[column]) / COLUMN
        : ((x - was[column]) / (next - was[column])) * (after - positions[column]);
    const wanted = Math.round((positions[column] + beyond) / length.step) * length.step;
    preview(context, Math.max(length.least, Math.min(wanted, length.most)));
  };
  view.addEventListener("pointerdown", grab, { signal });
  view.addEventListener("pointermove", move, { signal });
  view.addEventListener("lostpointercapture", () => settle(context), { signal });
}
