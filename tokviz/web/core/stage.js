// A part of the page that is redrawn from its data, keeping the reader's choices, scroll positions and focus.
import { el, fill } from "./dom.js";

/**
 * @import { Action } from "../app/outbox.js"
 * @import { ExploreData } from "../protocol.js"
 * @typedef {ReturnType<typeof freshState>} Choices What the reader has chosen.
 *
 * @typedef {object} Host What every view of a stage is given.
 * @property {Choices} state
 * @property {?((action: Action) => void)} act Null where there is no server, as in an exported file.
 * @property {(type: Action["type"]) => boolean} [awaits] Whether the server is still to answer such an action.
 * @property {Record<string, string>} [lessons] The lesson that explains a finding, by its code.
 * @property {(changes: Partial<Choices>) => void} [onChange]
 *
 * @typedef {object} Drawing What lasts for one drawing.
 * @property {number} width
 * @property {(() => void)[]} mounted Called once the nodes are on the page.
 * @property {(key: string, name: string, attributes?: Record<string, string>) => Element} keep A container that stays
 *   on the page from one drawing to the next. Its listeners must end with `signal`.
 * @property {AbortSignal} signal
 * @property {(changes: Partial<Choices>) => void} change
 *
 * @typedef {Host & Drawing} Context
 *
 * @typedef {import("../report/model.js").Model & import("../protocol.js").BatchPayload} Batch
 * @typedef {Context & {model: Batch, linker: any}} BatchContext What the views of a batch are given.
 */

export const freshState = () => ({
  layout: "text",
  tab: /** @type {ExploreData["tab"]} */ ("table"),
  raw: /** @type {?boolean} */ (null),
  types: null,
  special: false,
  skipSpecial: false,
  cleanUp: null,
  advice: null,
  attentionRow: 0,
  // The masks that are switched off under Who sees whom.
  masksOff: /** @type {string[]} */ ([]),
  // A max_length that the browser previews, while it is dragged and until the server has answered.
  length: /** @type {?number} */ (null),
  dragging: /** @type {?{edges: number[], starts: number[], folds: boolean} | "slider"} */ (null),
  // In a lesson on BPE: how many merges are made.
  merges: 0,
  rowList: null,
  // In Why this split: a token of the chosen word, and how many of its steps are drawn.
  word: null,
  step: null,
  revealsWhy: false,
  // In a lesson: the prediction that is being typed.
  typed: "",
  unfolded: new Set(),
  // The runs of image tokens that are drawn token by token.
  opened: /** @type {Set<string>} */ (new Set()),
  scroll: /** @type {Record<string, unknown>} */ ({}),
  // The token that the arrow keys go on from.
  cursor: null,
});

/**
 * The reader's place in one case means nothing in another.
 * @param {Choices} state
 */
export function forgetPlace(state) {
  for (const name of Object.keys(state.scroll)) delete state.scroll[name];
  Object.assign(state, { unfolded: new Set(), opened: new Set(), cursor: null, masksOff: [], merges: 0 });
}

export class Stage {
  /** @type {?(context: Context) => unknown} */
  #build = null;
  #serial = "";
  #width = 0;
  #lifetime = new AbortController();
  /** @type {Map<string, Element>} */
  #kept = new Map();
  // A button that is replaced between the press and the release gets no click, so the drawing waits.
  #isPressed = false;
  #isOwed = false;

  /** @param {Host} host @param {Element} node */
  constructor(host, node = el("div.tv-stage")) {
    this.host = host;
    this.node = node;
    new ResizeObserver(([{ contentRect }]) => {
      // A little more room, as when a scroll bar goes, needs no new drawing. Any less would cut what was made to fit.
      const growth = contentRect.width - this.#width;
      if (!contentRect.width || (growth > -1 && growth < 20)) return;
      this.#width = contentRect.width;
      requestAnimationFrame(() => this.redraw());
    }).observe(node);
    node.addEventListener("pointerdown", ({ target }) => {
      if (target instanceof Element && target.closest("button, label")) this.#hold();
    });
  }

  #hold() {
    this.#isPressed = true;
    const pressing = new AbortController();
    const release = () => {
      pressing.abort();
      // The click comes after the release.
      setTimeout(() => {
        this.#isPressed = false;
        if (this.#isOwed) this.redraw();
      });
    };
    for (const type of ["pointerup", "pointercancel", "contextmenu"])
      addEventListener(type, release, { signal: pressing.signal });
  }

  /**
   * Draw the data, unless it is what was drawn last.
   * @template Data
   * @param {(context: Context, data: Required<NoInfer<Data>>) => unknown} view Makes the nodes.
   * @param {Data | null | undefined} data
   * @param {string} [serial] The data as JSON.
   */
  show(view, data, serial = JSON.stringify(data)) {
    if (this.#build && serial === this.#serial) return;
    this.#serial = serial;
    this.#build = (context) => data && view(context, /** @type {Required<Data>} */ (data));
    this.redraw();
  }

  redraw() {
    this.#isOwed = this.#isPressed;
    if (!this.#build || this.#isPressed) return;
    const active = document.activeElement;
    const focused = this.node.contains(active) && active?.getAttribute("data-name");
    const context = this.#newContext();
    fill(this.node, this.#build(context));
    for (const callback of context.mounted) callback();
    const successor = focused && this.node.querySelector(`[data-name="${CSS.escape(focused)}"]`);
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
    if (active instanceof HTMLInputElement && successor instanceof HTMLInputElement) goOnTyping(active, successor);
  }

  /** @returns {Context} */
  #newContext() {
    this.#width ||= this.node.clientWidth;
    this.#lifetime.abort();
    this.#lifetime = new AbortController();
    const [earlier, kept] = [this.#kept, (this.#kept = new Map())];
    return {
      ...this.host,
      width: this.#width || innerWidth,
      mounted: [],
      keep: (key, name, attributes = {}) => {
        const node = (!kept.has(name + key) && earlier.get(name + key)) || el(name);
        for (const [attribute, value] of Object.entries(attributes))
          if (node.getAttribute(attribute) !== value) node.setAttribute(attribute, value);
        kept.set(name + key, node);
        return node;
      },
      signal: this.#lifetime.signal,
      change: (changes) => {
        Object.assign(this.host.state, changes);
        this.host.onChange?.(changes);
        this.redraw();
      },
    };
  }
}

/**
 * A field that is drawn anew keeps what was typed and selected in it.
 * @param {HTMLInputElement} field @param {HTMLInputElement} successor
 */
function goOnTyping(field, successor) {
  if (field === successor) return;
  if (field.type !== "checkbox" && field.value !== field.defaultValue) successor.value = field.value;
  if (field.selectionStart != null) successor.setSelectionRange(field.selectionStart, field.selectionEnd);
}
