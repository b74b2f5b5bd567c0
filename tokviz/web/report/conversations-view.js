// What is learned: each row as text, turn by turn.
import { el, fill, heading, range } from "../core/dom.js";
import { glyphs } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";
import { imageChip } from "./pictures/chips.js";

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
    const node = view.querySelector(`[data-k="${model.folds.drawnKey(key)}"]`);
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
  const token = ({ position, text, learned, isMarker, isFlagged, times = 1 }) => {
    const looks = [learned && "tv-taught", isMarker && "tv-scaffold", isFlagged && "tv-flagged"].filter(Boolean);
    if (position == null) return el(["span.tv-skipped", ...looks].join("."), {}, text);
    // A header's line breaks are shown and not made, so that a short turn stays on one line.
    const said = (/** @type {number} */ at) => {
      const { key, source = -1, index = 0 } = model.cell(row, at);
      const isFrame = model.folds.isBetweenTiles(source, index);
      const nodes = glyphs(text).filter((node) => !((isMarker || isFrame) && node === "\n"));
      const name = [learned ? "mark" : "span", "tv-said", ...looks, ...(isFrame ? ["tv-frame"] : [])].join(".");
      return el(name, { "data-k": key }, nodes);
    };
    const first = model.cell(row, position);
    const fold = times > 1 && model.folds.of(first);
    // While max_length is dragged, the row may no longer hold the run.
    if (!fold) return times > 1 ? el("span.tv-skipped", {}, " … ") : said(position);
    return [
      imageChip(fold, times, first, `turn ${row}`, looks.join(".")),
      fold.isOpen && range(position, position + times).map(said),
    ];
  };
  return el(
    `div.tv-turn${opensConversation ? ".tv-further" : ""}`,
    { "data-role": role },
    el("span.tv-role", {}, role),
    el("span.tv-quiet", {}, says),
    el("span.tv-words", {}, tokens.map(token)),
  );
}
