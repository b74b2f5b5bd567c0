// Building elements. Strings always become text nodes, so nothing that a user typed is ever parsed as markup.

const SVG_TAGS = new Set(["svg", "rect", "text", "path", "g", "title"]);

/**
 * @param {string} name A tag with classes, as in "span.tv-token".
 * @param {Record<string, any>} [attributes] Those named "on…" are listeners; null and false are left out.
 * @param {...any} children Nodes, strings, or lists of them; null and false are left out.
 */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(key, value);
  }
  return children.length ? fill(node, children) : node;
}

const listed = (children) => children.flat(5).filter((child) => child != null && child !== false);

/** Replace the children of `node`, taking them as `el` does. Those that are there already are not moved. */
export function fill(node, ...children) {
  const wanted = listed(children);
  if (node.firstChild) {
    const stays = new Set(wanted);
    for (const child of [...node.childNodes]) if (!stays.has(child)) child.remove();
  }
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else if (next) next.before(child);
    else node.append(child);
  }
  return node;
}

/**
 * As `fill`, but a child that looks like the one in its place is dropped for it, which spares the browser its layout
 * and paint. So nothing may hold on to the children, and a listener must follow from its attributes.
 */
export function patch(node, ...children) {
  const wanted = listed(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const present = alignedWith(wanted, node);
  wanted.forEach((child, place) => {
    const old = present[place];
    if (old === child) return;
    if (child.nodeName === "DIV" && old.nodeName === "DIV") morph(old, child);
    else if (old.isEqualNode(child)) return;
    else if (child.nodeName === "SPAN" && old.nodeName === "SPAN") morph(old, child);
    else if (child instanceof Text && old instanceof Text) old.data = child.data;
    else old.replaceWith(child);
  });
}

/** The children, made as many as are wanted at the first place that differs, so that those after an edit still fit. */
function alignedWith(wanted, node) {
  const present = [...node.childNodes];
  const extra = wanted.length - present.length;
  if (!extra) return present;
  const common = Math.min(wanted.length, present.length);
  let at = 0;
  while (at < common && present[at].textContent === wanted[at].textContent) at += 1;
  const added = wanted.slice(at, at + Math.max(extra, 0));
  for (const child of added) node.insertBefore(child, present[at] ?? null);
  for (const old of present.slice(at, at + Math.max(-extra, 0))) old.remove();
  return [...present.slice(0, at), ...added, ...present.slice(at + Math.max(-extra, 0))];
}

/** Changing a span is cheaper for the browser than building the boxes of a new one. */
function morph(old, wanted) {
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, [...wanted.childNodes]);
}

/** `data-name` lets a redraw give the focus back to the same control. */
export function button(label, onclick, attributes = {}, look = "tv-button") {
  return el(`button.${look}`, { type: "button", "data-name": label, onclick, ...attributes }, label);
}

/** One of several: `options` maps each value to its label. */
export function choice(name, options, chosen, choose, look = "tv-choice") {
  const buttons = Object.entries(options).map(([value, label]) =>
    button(
      label,
      () => choose(value),
      { "aria-pressed": String(value === chosen), "data-name": name + value },
      "tv-option",
    ),
  );
  return el(`div.${look}`, { role: "group", "aria-label": name }, buttons);
}

export function toggle(label, checked, set, title) {
  const box = el("input", { type: "checkbox", checked, "data-name": label, onchange: () => set(box.checked) });
  return el("label.tv-toggle", { title }, box, label);
}

export function heading(title, note, ...controls) {
  return el(
    "div.tv-heading",
    {},
    el("div.tv-title", { role: "heading", "aria-level": 2 }, title),
    el("span.tv-quiet.tv-grow", {}, note),
    controls,
  );
}

export function copyButton(getText, label = "Copy") {
  const node = button(label, async () => {
    try {
      await navigator.clipboard.writeText(getText());
      node.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are served over plain HTTP.
      node.textContent = "Select it and press Ctrl+C";
    }
    setTimeout(() => (node.textContent = label), 2000);
  });
  return node;
}

export function codeBlock(code) {
  return el(
    "div.tv-code",
    {},
    el("pre", { tabindex: 0 }, code),
    copyButton(() => code),
  );
}

/** Where a point of the screen is inside a node, in the node's own pixels, which large type scales. */
export function pointIn(node, { clientX, clientY }) {
  const [{ left, top }, zoom] = [node.getBoundingClientRect(), node.currentCSSZoom ?? 1];
  return { x: (clientX - left) / zoom, y: (clientY - top) / zoom };
}

const NUMBERS = new Intl.NumberFormat("en-US");
export const number = (value) => NUMBERS.format(value);

/** Whole numbers from `start` up to `stop`. */
export const range = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, step) => start + step);

/** The last index of the sorted `values` whose value is at most `target`, or 0. */
export function floorIndex(values, target) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (values[middle] <= target) low = middle;
    else high = middle - 1;
  }
  return low;
}
