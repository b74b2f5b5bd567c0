// Hovering or focusing a token lights it up in every view. Nothing here talks to the server.
import { el } from "../core/dom.js";

const STEPS = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Home: [0, -1e9],
  End: [0, 1e9],
};

export class Linker {
  /** @param {HTMLElement} root @param {import("./model.js").Model} model @param {object} context A stage's. */
  constructor(root, model, { signal, state, mounted, change }) {
    Object.assign(this, { state, mounted });
    this.listen = (node, type, listener, options) => node.addEventListener(type, listener, { ...options, signal });
    this.root = root;
    this.model = model;
    this.key = null;
    this.followers = [];
    this.status = el("span.tv-status", { "aria-live": "polite" });
    const hover = ({ target }) => {
      if (!this.owns(target)) this.light(null);
      else if (!target.closest("svg")) this.light(keyOf(target) ?? this.focusedKey(), viewOf(target));
    };
    this.listen(root, "pointermove", hover);
    // Scrolling moves tokens under a resting pointer. That is a hover when the wheel does it, but not when a key does.
    let byWheel = false;
    this.listen(root, "wheel", () => (byWheel = true), { passive: true });
    this.listen(root, "keydown", () => (byWheel = false));
    this.listen(root, "pointerover", (event) => byWheel && hover(event));
    this.listen(root, "pointerleave", () => this.light(this.focusedKey(), viewOf(document.activeElement)));
    this.listen(root, "pointerdown", ({ target }) => (this.cursor = (this.owns(target) && keyOf(target)) || this.key));
    /** @type {?(key: string, view: Element) => void} Called when a token is clicked, or Enter is pressed on it. */
    this.onChoose = null;
    const flip = (run) => {
      const opened = new Set(state.opened);
      if (!opened.delete(run)) opened.add(run);
      change({ opened });
    };
    this.listen(root, "focusin", ({ target }) => target.matches(".tv-image") && hover({ target }));
    this.listen(root, "focusout", ({ target }) => target.matches(".tv-image") && this.light(null));
    this.listen(root, "click", ({ target }) => {
      const run = this.owns(target) && target.closest("[data-fold]")?.dataset.fold;
      if (run) flip(run);
      else if (this.owns(target) && viewOf(target) && keyOf(target) && getSelection().isCollapsed)
        this.onChoose?.(keyOf(target), viewOf(target));
    });
    this.listen(root, "keydown", ({ key }) => {
      if (key !== "Enter" || !this.focusedKey()) return;
      const fold = model.folds.of(model.find(this.cursor));
      if (fold) flip(fold.run);
      else this.onChoose?.(this.cursor, document.activeElement);
    });
  }

  get cursor() {
    const { cursor } = this.state;
    return cursor && this.model.find(cursor)?.key === cursor ? cursor : null;
  }

  set cursor(key) {
    this.state.cursor = key;
  }

  focusedKey() {
    const focused = document.activeElement;
    return this.root.contains(focused) && this.owns(focused) && focused.matches("[data-view]") ? this.cursor : null;
  }

  /** Have `reveal(key)` called whenever another view lights a token, or the keyboard does. */
  follow(view, reveal) {
    this.followers.push([view, reveal]);
  }

  light(key, from, reveals = true) {
    if (key === this.key) return;
    this.key = key;
    if (key && reveals) for (const [view, reveal] of this.followers) if (view !== from) reveal(key);
    this.status.textContent = key ? this.model.describe(key) : "";
    this.paint();
  }

  /** Views call this after drawing more of themselves. */
  paint() {
    for (const node of this.root.querySelectorAll(".tv-lit")) if (this.owns(node)) node.classList.remove("tv-lit");
    for (const node of this.root.querySelectorAll(".tv-predicts")) node.classList.remove("tv-predicts");
    if (!this.key) return;
    const run = this.model.folds.of(this.model.find(this.key))?.run;
    for (const node of this.root.querySelectorAll(`[data-k~="${this.key}"]${run ? `, [data-fold="${run}"]` : ""}`))
      if (this.owns(node)) node.classList.add("tv-lit");
    const before = this.model.predictor(this.key);
    if (before)
      for (const node of this.root.querySelectorAll(`[data-field="tokens"][data-k="${before.key}"]`))
        node.classList.add("tv-predicts");
  }

  /** The targets sit inside a report, with the same keys and a linker of their own. */
  owns(node) {
    return (node.closest(".tv-target") ?? this.root) === this.root;
  }

  /**
   * Make a view one tab stop whose arrow keys walk its tokens.
   * @param {"sources" | "rows"} over What the view lays out.
   * @param {boolean} [vertical] Whether down, rather than right, is the next token.
   * @param {number} [only] The one line that the view shows.
   */
  walk(view, label, over, vertical = false, only = null) {
    const { model } = this;
    const lines = model[over];
    const keyAt = ([line, index]) => (over === "rows" ? model.cell(line, index) : model.token(line, index)).key;
    const placeOf = (key) => {
      if (!key) return null;
      if (over === "rows") return model.places(key)[0];
      return key[0] === "t" ? key.slice(1).split(".").map(Number) : null;
    };
    let place = null;
    const go = (to) => {
      place = to;
      this.cursor = keyAt(to);
      this.light(this.cursor, null);
    };
    const settle = () => {
      if (place && keyAt(place) === this.cursor) return;
      const first = lines.findIndex((line, each) => line.ids.length && (only ?? each) === each);
      const known = placeOf(this.cursor);
      place = known && (only ?? known[0]) === known[0] ? known : first < 0 ? null : [first, 0];
    };
    view.tabIndex = 0;
    view.setAttribute("role", "group");
    view.setAttribute("aria-label", `${label}. The arrow keys move from token to token.`);
    const resume = () => {
      if (!view.matches(":focus-visible")) return;
      settle();
      if (place) go(place);
    };
    this.listen(view, "focus", resume);
    // A token that was clicked stays lit from one drawing to the next, wherever the reader has scrolled since.
    this.mounted.push(resume, () => view === document.activeElement && this.light(this.cursor, view, false));
    this.listen(view, "blur", () => this.light(null));
    this.listen(view, "keydown", (event) => {
      if (!STEPS[event.key] || event.target !== view) return;
      settle();
      if (!place) return;
      event.preventDefault();
      const [down, right] =
        vertical && event.key.startsWith("Arrow") ? STEPS[event.key].toReversed() : STEPS[event.key];
      let line = only ?? place[0] + down;
      while (down && only == null && lines[line]?.ids.length === 0) line += down;
      if (!lines[line]) return;
      const around = (index) => {
        const folds = over === "rows" ? model.folds.inRow(line) : model.folds.shut(line);
        return folds.find(({ first, stop }) => first <= index && index < stop);
      };
      const next = right === 1 ? (around(place[1])?.stop ?? place[1] + 1) : place[1] + right;
      const index = Math.max(0, Math.min(next, lines[line].ids.length - 1));
      go([line, around(index)?.first ?? index]);
    });
  }
}

const keyOf = (node) => node.closest("[data-k]")?.dataset.k.split(" ")[0];
const viewOf = (node) => node?.closest("[data-view]");
