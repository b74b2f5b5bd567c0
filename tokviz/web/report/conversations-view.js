// What is learned: each row as text, turn by turn.
import { el, fill, heading } from "../core/dom.js";
import { glyphs } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";

/**
 * @import { Context } from "../core/stage.js"
 * @import { Conversation, Conversations, Said, ShownTurn } from "../protocol.js"
 * @import { Linker } from "./linking.js"
 * @import { Model } from "./model.js"
 */

/** @param {Context & {model: Model, linker: Linker}} context @param {Conversations} conversations */
export function conversationsView(context, { summary, shown, more }) {
  const { model, linker } = context;
  const blocks = shown.map((each) => conversationView(model, each, shown.length > 1));
  const view = scroller("turns", context, [blocks, more && el("p.tv-quiet", {}, more)]);
  view.tabIndex = 0;
  linker.follow(view, (/** @type {string} */ key) => {
    const node = view.querySelector(`[data-k="${key}"]`);
    if (node) view.reveal({ top: node.offsetTop, height: node.offsetHeight });
  });
  return fill(
    context.keep("conversations", "section.tv-section.tv-conversations"),
    heading("What is learned", `${summary}, highlighted`, linker.status),
    view,
  );
}

/** @param {Model} model @param {Conversation} conversation @param {boolean} isNamed */
function conversationView(model, { label, turns, branches }, isNamed) {
  /** @param {ShownTurn[]} shown */
  const lines = (shown) => shown.map((turn) => turnView(model, turn));
  const sides = branches.map(([name, shown]) => el("div.tv-branch", {}, el("b", {}, name), lines(shown)));
  return el(
    "div.tv-conversation",
    {},
    isNamed && el("b", {}, label),
    lines(turns),
    sides.length > 0 && el("div.tv-beside", {}, sides),
  );
}

/** @param {Model} model @param {ShownTurn} turn */
function turnView(model, { row, role, says, opensConversation, tokens }) {
  /** @param {Said} said */
  const token = ({ position, text, learned, isMarker, isFlagged }) => {
    const looks = [learned && "tv-taught", isMarker && "tv-scaffold", isFlagged && "tv-flagged"].filter(Boolean);
    if (position == null) return el(["span.tv-skipped", ...looks].join("."), {}, text);
    // A header's line breaks are shown and not made, so that a short turn stays on one line.
    const nodes = glyphs(text).filter((node) => !(isMarker && node === "\n"));
    return el(
      [learned ? "mark" : "span", "tv-said", ...looks].join("."),
      { "data-k": model.cell(row, position).key },
      nodes,
    );
  };
  return el(
    `div.tv-turn${opensConversation ? ".tv-further" : ""}`,
    { "data-role": role },
    el("span.tv-role", {}, role),
    el("span.tv-quiet", {}, says),
    el("span.tv-words", {}, tokens.map(token)),
  );
}
