// The inputs. The browser owns what is typed: the server's copy replaces it only when its revision changes,
// because echoing a value back on every keystroke would lose characters and the caret.
import { batchEditor } from "./batch-editor.js";
import { chatEditor } from "./chat-editor.js";
import { choice, el, fill } from "../core/dom.js";
import { notePhotos, partsOf, recallPhotos } from "../core/photos.js";
import { completionsEditor, pairsEditor, targetsEditor, textsEditor, wordsEditor } from "./texts-editor.js";

/**
 * @typedef {(editing: Editing) => {body: unknown, tools: unknown, refuse?: (says: string) => void}} ModeEditor
 * @type {Record<EditorPayload["mode"], [string, ModeEditor]>}
 */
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
 * @import { Action } from "../app/outbox.js"
 * @import { EditorPayload } from "../protocol.js"
 *
 * @typedef {object} Editing What a mode's editor works with.
 * @property {Record<string, any>} inputs The case's input keys, changed in place.
 * @property {?boolean} takesPictures Null until a checkpoint has loaded.
 * @property {() => void} typed Report a change.
 * @property {(focus?: ?number, step?: string) => void} restructure Report a change that adds or removes fields, and
 *   draw again. One that is named as a step can be undone.
 * @property {(action: Action) => void} act
 */

export class Editor {
  /** @type {?string} */
  revision = null;
  /** @type {EditorPayload["mode"]} */
  mode = "texts";
  /** @type {EditorPayload["inputs"]} */
  inputs = {};
  /** @type {?boolean} */
  takesPictures = null;
  node = el("div.tv-editor");
  modes = el("span");
  tools = el("span.tv-tools");

  /** @param {(action: Action) => void} act */
  constructor(act) {
    this.act = act;
  }

  /** @param {EditorPayload} server */
  update({ revision, mode, inputs, takesPictures }) {
    const took = this.takesPictures;
    this.takesPictures = takesPictures ?? took;
    if (revision === this.revision) {
      if (took === this.takesPictures) return;
      const isAlike = !this.takesPictures && !took && !(this.inputs.chats ?? []).flat().flatMap(partsOf).length;
      if (!isAlike) this.draw([...this.node.querySelectorAll("textarea")].findIndex((area) => area.matches(":focus")));
      return;
    }
    Object.assign(this, { revision, mode, inputs: structuredClone(inputs) });
    recallPhotos(this.inputs.chats ?? []);
    const hadFocus = this.modes.contains(document.activeElement);
    // Answers are joined to their prompts or kept apart, as the model needs it, under one button.
    const offered = Object.entries(MODES).filter(([name]) => name !== (mode === "targets" ? "completions" : "targets"));
    const labels = Object.fromEntries(offered.map(([name, [label]]) => [name, label]));
    /** @param {EditorPayload["mode"]} chosen */
    const switchTo = (chosen) => this.act({ type: "mode", mode: chosen });
    fill(this.modes, choice("Input", labels, mode, switchTo));
    if (hadFocus) /** @type {HTMLElement} */ (this.modes.querySelector('[aria-pressed="true"]')).focus();
    this.draw();
  }

  /** @param {string} [step] */
  send(step) {
    notePhotos(this.inputs.chats ?? []);
    this.act({ type: "edit", revision: this.revision ?? "", inputs: this.inputs, step });
  }

  /** @param {?number} [focus] Which field gets the caret. */
  draw(focus) {
    const { body, tools, refuse } = MODES[this.mode][1]({
      inputs: this.inputs,
      takesPictures: this.takesPictures,
      typed: () => this.send(),
      restructure: (field, step) => (this.draw(field), this.send(step)),
      act: this.act,
    });
    this.refuse = refuse;
    fill(this.node, body);
    fill(this.tools, tools);
    if (focus != null) this.node.querySelectorAll("textarea")[focus]?.focus();
  }
}
