// The template that rows of chats are written out with. It is never redrawn, so a draft outlives each update.
import { button, el } from "../../core/dom.js";
import { textField } from "../../core/fields.js";

/**
 * @import { Host } from "../../core/stage.js"
 * @import { DatasetData } from "../../protocol.js"
 */

export class TemplateField {
  #given = "";
  #wasNeeded = false;

  /** @param {Host["act"]} act */
  constructor(act) {
    /** @param {string} text */
    const set = (text) => act?.({ type: "set-template", text });
    const example = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}";
    this.area = textField("chat_template", "", () => this.#offer(), example);
    this.area.classList.add("tv-source");
    this.apply = button("Measure with this template", () => set(this.area.value));
    this.start = button("", () => act?.({ type: "template" }), {}, "tv-link");
    this.remove = button("Remove it", () => set(""), {}, "tv-link");
    this.summary = el("summary");
    const bar = el("div.tv-bar", {}, this.apply, this.start, this.remove);
    const field = el("label.tv-labelled", {}, "chat_template, in Jinja", this.area);
    this.node = el("details.tv-template", { hidden: "" }, this.summary, field, bar);
  }

  #offer() {
    this.apply.disabled = this.area.value === this.#given;
  }

  /** @param {DatasetData["template"]} template */
  update(template) {
    this.node.hidden = !template;
    if (!template) return;
    const { given, says, checkpointHasOne } = template;
    if (given !== this.#given) this.area.value = this.#given = given;
    const isNeeded = !given && !checkpointHasOne;
    if (isNeeded && !this.#wasNeeded) this.node.open = true;
    this.#wasNeeded = isNeeded;
    this.summary.textContent = `Prompt format: ${says}`;
    this.start.textContent = checkpointHasOne ? "Edit the checkpoint's template" : "Start from a plain one";
    this.start.hidden = Boolean(given);
    this.remove.hidden = !given;
    this.#offer();
  }
}
