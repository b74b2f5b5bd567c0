// A part of the page that is redrawn from its data, keeping the reader's choices, scroll positions and focus.
import { el, fill } from "./dom.js";

export const freshState = () => ({
  layout: "text",
  tab: "table",
  raw: null,
  types: null,
  special: false,
  skipSpecial: false,
  cleanUp: null,
  advice: null,
  attentionRow: 0,
  rowList: null,
  // In Why this split: a token of the chosen word, and how many of its steps are drawn.
  word: null,
  step: null,
  // In a lesson: the prediction that is being typed.
  typed: "",
  unfolded: new Set(),
  scroll: {},
  // The token that the arrow keys go on from.
  cursor: null,
});

/** The reader's place in one case means nothing in another. */
export function forgetPlace(state) {
  for (const name of Object.keys(state.scroll)) delete state.scroll[name];
  Object.assign(state, { unfolded: new Set(), cursor: null });
}

export class Stage {
  /**
   * @param {object} state What the reader has chosen.
   * @param {{act?: (action: object) => void, onChange?: (changes: object) => void}} [host] The app, where there is one.
   */
  constructor(state, host = {}) {
    this.node = el("div.tv-stage");
    this.state = state;
    this.host = host;
    this.width = 0;
    this.kept = new Map();
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width || Math.abs(contentRect.width - this.width) < 20) return;
      this.width = contentRect.width;
      requestAnimationFrame(() => this.redraw());
    }).observe(this.node);
  }

  /**
   * Data that has not changed is not drawn again, since a redraw in the middle of a click would lose it.
   * @param {(context: object, data: any) => any} view Makes the nodes.
   * @param {string} [serial] The data as JSON.
   */
  show(view, data, serial = JSON.stringify(data)) {
    if (this.build && serial === this.serial) return;
    this.serial = serial;
    this.build = (context) => data && view(context, data);
    this.redraw();
  }

  redraw() {
    if (!this.build) return;
    this.width ||= this.node.clientWidth;
    const focused = this.node.contains(document.activeElement) ? document.activeElement.dataset.name : null;
    this.lifetime?.abort();
    this.lifetime = new AbortController();
    const [earlier, kept] = [this.kept, (this.kept = new Map())];
    const context = {
      state: this.state,
      width: this.width || innerWidth,
      ...this.host,
      mounted: [],
      // A container that stays on the page from one redraw to the next. Its listeners must end with `signal`.
      keep: (key, name, attributes = {}) => {
        const node = (!kept.has(name + key) && earlier.get(name + key)) || el(name);
        for (const [attribute, value] of Object.entries(attributes))
          if (node.getAttribute(attribute) !== value) node.setAttribute(attribute, value);
        kept.set(name + key, node);
        return node;
      },
      signal: this.lifetime.signal,
      change: (changes) => {
        Object.assign(this.state, changes);
        this.host.onChange?.(changes);
        this.redraw();
      },
    };
    fill(this.node, this.build(context));
    for (const callback of context.mounted) callback();
    if (focused) this.node.querySelector(`[data-name="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}
