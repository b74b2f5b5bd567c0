// A chat template and what it is given, folded away until they are wanted.
import { button, el } from "../core/dom.js";
import { textField } from "../core/fields.js";

/** @import { Editing } from "./editor.js" */

let isOpen = false;

/**
 * @param {Editing} editing
 * @param {unknown} [underTools] What stands under the field of tools.
 */
export function templateFields({ inputs, typed, act }, underTools) {
  /** @param {string} key @param {string} placeholder */
  const field = (key, placeholder) => {
    const value = inputs[key] ?? "";
    /** @param {string} text */
    const changed = (text) => ((inputs[key] = text.trim() ? text : null), typed());
    const area = textField(key, typeof value === "string" ? value : JSON.stringify(value), changed, placeholder);
    area.classList.add("tv-source");
    return el("label.tv-labelled", {}, key, area);
  };
  const inUse = ["chat_template", "tools", "chat_template_kwargs"].filter((key) => inputs[key] != null);
  const copy = button("Edit the checkpoint's template", () => act({ type: "template" }), {}, "tv-link");
  const template = field("chat_template", "Empty: the checkpoint's own template");
  const tools = field("tools", '[{"type": "function", "function": {"name": "…"}}]');
  return el(
    "details.tv-template",
    {
      open: isOpen || inUse.length > 0,
      ontoggle: (/** @type {{target: HTMLDetailsElement}} */ { target }) => (isOpen = target.open),
    },
    el("summary", {}, "Template, tools and variables"),
    el(
      "div.tv-beside",
      {},
      el("div", {}, template, inputs.chat_template == null && copy),
      el("div", {}, tools, underTools, field("chat_template_kwargs", '{"enable_thinking": false}')),
    ),
  );
}
