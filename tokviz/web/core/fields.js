// Controls that the editors and the toolbar share.
import { button, el, fill } from "./dom.js";

const SIZES_ITSELF = CSS.supports("field-sizing", "content");

/** A text area that reports every finished keystroke, and waits while an input method is composing. */
export function textField(label, value, changed, placeholder = "") {
  const fit = () => SIZES_ITSELF || (area.rows = Math.min(area.value.split("\n", 9).length, 8));
  const report = (event) => {
    fit();
    if (!event.isComposing) changed(area.value);
  };
  const attributes = {
    "aria-label": label,
    placeholder,
    dir: "auto",
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
  };
  const area = el("textarea.tv-field", { ...attributes, oninput: report, oncompositionend: report });
  area.value = value;
  fit();
  return area;
}

export function removeButton(label, remove) {
  return button("×", remove, { "aria-label": `Remove ${label}`, title: `Remove ${label}` }, "tv-remove");
}

/** A button that opens a panel under itself. The browser closes it on Escape or a click elsewhere. */
export function menu(label, content, opened) {
  const panel = el("div.tv-menu", { popover: "auto" }, content);
  const trigger = button(label, () => {}, { "aria-haspopup": "true" }, "tv-button.tv-opens");
  trigger.popoverTargetElement = panel;
  panel.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const { bottom, left, right } = trigger.getBoundingClientRect();
    // It opens to the right where there is room for it.
    const edge = left + 400 < innerWidth ? left + 390 : right;
    const fromRight = Math.max(Math.min(innerWidth - edge, innerWidth - 400), 8);
    panel.style.cssText = `top:${bottom + 4}px;right:${fromRight}px;max-height:${innerHeight - bottom - 16}px`;
    opened?.();
  });
  return Object.assign(el("span", {}, trigger, panel), { panel, close: () => panel.hidePopover() });
}

export function menuItem(title, note, onclick) {
  return el("button.tv-item", { type: "button", onclick }, el("span", {}, title), el("span.tv-quiet", {}, note));
}

/**
 * A menu with a large field to paste into. The field joins the page only while the menu is open,
 * so that text 1 is the page's first text area.
 * @param {Record<string, (text: string, close: () => void) => void>} actions Its buttons, by label.
 * @param {() => string} [current] What the field starts with.
 */
export function pasteMenu(label, name, placeholder, actions, current) {
  const area = el("textarea.tv-field.tv-paste", {
    "aria-label": name,
    rows: 9,
    placeholder,
    autofocus: "",
    spellcheck: "false",
  });
  const refusal = el("p.tv-stand-in", { role: "alert" });
  const buttons = Object.entries(actions).map(([text, action], rank) =>
    button(text, () => action(area.value, node.close), {}, rank ? "tv-button" : "tv-button.tv-primary"),
  );
  const node = menu(label, [], () => {
    if (current && !refusal.textContent) area.value = current();
    fill(node.panel, area, refusal, el("div.tv-bar", {}, buttons));
    area.select();
  });
  node.panel.addEventListener("toggle", ({ newState }) => newState === "closed" && area.remove());
  return Object.assign(node, { refuse: (message) => (refusal.textContent = message) });
}
