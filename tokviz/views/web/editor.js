// The inputs. The browser owns what is typed: the server's copy replaces it only when its revision changes,
// because echoing a value back on every keystroke would lose characters and the caret.
import { batchEditor } from "./batch-editor.js";
import { chatEditor } from "./chat-editor.js";
import { choice, el, fill } from "./dom.js";
import { completionsEditor, pairsEditor, targetsEditor, textsEditor, wordsEditor } from "./texts-editor.js";

const MODES = {
  texts: ["Texts", textsEditor],
  pairs: ["Pairs", pairsEditor],
  chats: ["Chat", chatEditor],
  completions: ["Prompt + answer", completionsEditor],
  targets: ["Source + target", targetsEditor],
  words: ["Words", wordsEditor],
  batch: ["Paste ids", batchEditor],
};

/**
 * @typedef {object} Desk What a mode's editor works with.
 * @property {object} inputs The case's input keys, changed in place.
 * @property {() => void} typed Report a change.
 * @property {(focus?: number, step?: string) => void} restructure Report a change that adds or removes fields, and draw
 *   again. One that is named as a step can be undone.
 * @property {(action: object) => void} act
 */

export class Editor {
  /** @param {(draft: {revision: number, inputs: object}) => void} send */
  constructor(send, act) {
    this.node = el("div.tv-editor");
    this.modes = el("span");
    this.tools = el("span.tv-tools");
    this.act = act;
    this.send = (step) => send({ revision: this.revision, inputs: this.inputs, step });
  }

  update({ revision, mode, inputs }) {
    if (revision === this.revision) return;
    this.revision = revision;
    Object.assign(this, { mode, inputs: structuredClone(inputs) });
    const hadFocus = this.modes.contains(document.activeElement);
    // Answers are joined to their prompts or kept apart, as the model needs it, under one button.
    const offered = Object.entries(MODES).filter(([name]) => name !== (mode === "targets" ? "completions" : "targets"));
    const labels = Object.fromEntries(offered.map(([name, [label]]) => [name, label]));
    fill(
      this.modes,
      choice("Input", labels, mode, (chosen) => this.act({ type: "mode", mode: chosen })),
    );
    if (hadFocus) this.modes.querySelector('[aria-pressed="true"]').focus();
    this.draw();
  }

  /** @param {number} [focus] Which field gets the caret. */
  draw(focus) {
    const restructure = (field, step) => (this.draw(field), this.send(step));
    const { body, tools, refuse } = MODES[this.mode][1]({
      inputs: this.inputs,
      typed: () => this.send(),
      restructure,
      act: this.act,
    });
    this.refuse = refuse;
    fill(this.node, body);
    fill(this.tools, tools);
    if (focus != null) this.node.querySelectorAll("textarea")[focus]?.focus();
  }
}
