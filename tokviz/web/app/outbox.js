// What the server is still to carry out. Streamlit merges and drops requests that pile up, so each request holds every
// message that is not yet done, and tokviz/ui/inbox.py carries each out once.

/**
 * @import { EditorPayload, Protocol } from "../protocol.js"
 * @typedef {Protocol["action"]} Action
 */

// Each of these says all that the one before it said.
const SUPERSEDING = new Set(["edit", "search", "max-length", "length", "head", "tab", "focus", "poll"]);

export class Outbox {
  /** @type {{number: number, page: string, action: Action}[]} */
  messages = [];
  session = "";
  seen = 0;
  last = 0;

  /** @param {string} page @param {Action} action */
  add(page, action) {
    const before = this.messages.at(-1);
    if (before?.page === page && supersedes(action, before.action)) this.messages.pop();
    this.messages.push({ number: ++this.last, page, action: structuredClone(action) });
  }

  /**
   * Drop what the server has done, or everything if it has started a new session.
   * @param {string} session @param {number} done
   */
  settle(session, done) {
    if (session !== this.session) Object.assign(this, { session, messages: [], last: done });
    this.seen = done;
    this.messages = this.messages.filter(({ number }) => number > done);
  }

  /** @param {Action["type"]} type */
  holds(type) {
    return this.messages.some(({ action }) => action.type === type);
  }

  /**
   * The server's inputs, with what was typed into them and has not arrived yet.
   * @param {EditorPayload} editor
   * @returns {EditorPayload}
   */
  withTyped(editor) {
    const edits = this.messages.flatMap(({ action }) => (action.type === "edit" ? [action] : []));
    return { ...editor, inputs: (edits.findLast(({ revision }) => revision === editor.revision) ?? editor).inputs };
  }

  /** @returns {Protocol["outbox"]} */
  toJSON() {
    const messages = this.messages.map((message) => ({ ...message, action: { ...message.action } }));
    return { session: this.session, seen: this.seen, messages };
  }
}

/** @param {Action} action @param {Action} before */
function supersedes(action, before) {
  if (action.type === "edit" && before.type === "edit")
    return action.revision === before.revision && !action.step && !before.step;
  return action.type === before.type && SUPERSEDING.has(action.type);
}
