// A BPE in training: the words as they stand, the pairs that compete, and the vocabulary so far.
import { button, el, heading } from "../../core/dom.js";
import { spelled } from "../../core/glyphs.js";

/**
 * @param {import("../../core/stage.js").Context} context
 * @param {import("../../protocol.js").Training} training
 * @param {boolean} canStep Without it, there are only the words before the first merge.
 */
export function trainingView({ state, change }, { alphabet, merges, steps, agrees }, canStep) {
  const made = canStep ? Math.min(state.merges, merges.length) : 0;
  const { words, pairs, unseen } = steps[made];
  const learned = [...new Set(merges.slice(0, made).map((pair) => pair.join("")))];
  /** @param {string} token */
  const piece = (token) => {
    const place = learned.indexOf(token);
    const look = place >= 0 ? `tv-c${place % 7}` : alphabet.includes(token) ? "tv-off" : "tv-unknown";
    return el(`bdi.tv-unit.${look}${token === merges[made - 1]?.join("") ? ".tv-newest" : ""}`, {}, spelled(token));
  };
  /** @param {string[]} pieces @param {number} [times] */
  const word = (pieces, times) =>
    el("span.tv-units", {}, pieces.map(piece), times ? el("span.tv-quiet", {}, `×${times}`) : null);
  /** @param {string} title @param {string} note @param {unknown[]} content */
  const part = (title, note, content) =>
    el("section.tv-section", { "aria-label": title }, heading(title, note), el("div.tv-trained", {}, content));
  const corpus = part(
    "The words",
    "each with how often it occurs",
    words.map(([pieces, times]) => word(pieces, times)),
  );
  if (!canStep) return corpus;
  /** @param {string} label @param {number} to @param {string} [look] */
  const step = (label, to, look) =>
    button(label, () => change({ merges: to }), { disabled: to === made || to < 0 || to > merges.length }, look);
  const check = agrees
    ? "✓ The trainer of the tokenizers library learns the same merges in the same order."
    : "The trainer of the tokenizers library learns other merges from this text.";
  return [
    el(
      "div.tv-bar.tv-stepper",
      {},
      step("Merge", made + 1, "tv-button.tv-primary"),
      step("Undo a merge", made - 1),
      step("To the end", merges.length),
      el("span.tv-quiet", { role: "status" }, `${made} of ${merges.length} merges`),
    ),
    corpus,
    part(
      "The most frequent pairs",
      made < merges.length ? "the first is merged next" : "training has stopped",
      pairs.map(([left, right, times]) => word([left, right], times)),
    ),
    part("The vocabulary", `${alphabet.length + learned.length} tokens`, [
      el("span.tv-units", {}, [...alphabet, ...learned].map(piece)),
    ]),
    unseen.length > 0 &&
      part(
        "New words",
        "split by the merges so far",
        unseen.map((pieces) => word(pieces)),
      ),
    el("p.tv-quiet.tv-stepper", {}, check),
  ];
}
