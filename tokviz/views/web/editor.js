// The inputs. The browser owns what is typed: the server's copy replaces it only when its revision changes,
// because echoing a value back on every keystroke would lose characters and the caret.
import { el, fill } from "./dom.js";
import { textsEditor } from "./texts-editor.js";

export class Editor {
  /** @param {(draft: {revision: number, inputs: object}) => void} send */
  constructor(send) {
    this.node = el("div.tv-editor");
    this.tools = el("span.tv-tools");
    this.send = () => send({ revision: this.revision, inputs: this.inputs });
  }

  update({ visit, revision, inputs }) {
    // After a restart the server has forgotten this tab, and what was typed is the only copy.
    const restarted = this.visit != null && visit !== this.visit;
    const replaced = revision !== this.revision;
    Object.assign(this, { visit, revision });
    if (restarted) return this.send();
    if (!replaced) return;
    this.inputs = structuredClone(inputs);
    this.draw();
  }

  /** @param {number} [focus] Which field gets the caret. */
  draw(focus) {
    const restructure = (field) => (this.draw(field), this.send());
    const { body, tools } = textsEditor(this.inputs, this.send, restructure);
    fill(this.node, body);
    fill(this.tools, tools);
    if (focus != null) this.node.querySelectorAll("textarea")[focus]?.focus();
  }
}
