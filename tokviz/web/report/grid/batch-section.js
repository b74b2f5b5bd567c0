// "What the model receives": the grid or the mask, with its controls and its legend.
import { attentionView } from "../attention/attention-view.js";
import { lengthSlider } from "../length/controls.js";
import { weightsView } from "../attention/weights-view.js";
import { button, choice, el, fill, heading, toggle } from "../../core/dom.js";
import { gridView } from "./grid-view.js";
import { maskView } from "./mask-view.js";

const LAYOUTS = { text: "By text", ids: "input_ids", mask: "attention_mask", attention: "Who sees whom" };

export function batchSection(context, findings, slides) {
  const { model, state, change } = context;
  const [{ types, labels, ids, sequences, words, positions, answer }] = model.rows;
  const showsTypes = Boolean(types) && (state.types ?? model.rows.some((row) => row.types.some(Boolean)));
  const fields = [
    ...["tokens", "input_ids"],
    labels && "labels",
    Object.keys(model.tagNames).length > 0 && "tag",
    "attention_mask",
    showsTypes && "token_type_ids",
    sequences && "sequence_ids",
    words && model.mode === "words" && "word_ids",
    state.special && "special_tokens_mask",
    positions && "position_ids",
    answer && "answer",
  ];
  const decoding = ["tokens", "labels", ...(model.rows[0].fed ? ["decoder_input_ids", "decoder reads"] : [])];
  const views = {
    text: () => gridView(context, model.isTarget ? decoding : fields.filter(Boolean), findingMarks(findings, "tokens")),
    ids: () => gridView(context, ["coloured_ids"], findingMarks(findings, "coloured_ids")),
    mask: () => maskView(context),
    attention: () => [attentionView(context), context.attention && weightsView(context, context.attention)],
  };
  const toggles = state.layout === "text" && [
    types &&
      (sequences || showsTypes || state.types != null) &&
      toggle(
        "token_type_ids",
        showsTypes,
        (on) => change({ types: on }),
        "0 for the first text of a pair, 1 for the second.",
      ),
    toggle(
      "special_tokens_mask",
      state.special,
      (special) => change({ special }),
      "1 where the tokenizer added the token, padding too.",
    ),
    toggle(
      "raw tokens",
      model.raw,
      (raw) => change({ raw }),
      "Show tokens as the vocabulary spells them, with Ġ, ▁ and ##.",
    ),
  ];
  const seeMask =
    state.layout !== "attention" &&
    button("See what the mask does", () => change({ layout: "attention" }), {}, "tv-link");
  const fold = model.folds.hasOpen && button("Fold image tokens", () => change({ opened: new Set() }), {}, "tv-link");
  return fill(
    context.keep("batch", "section.tv-section"),
    heading(
      `What the ${model.isTarget ? "decoder" : "model"} receives`,
      model.shape,
      choice("Layout", LAYOUTS, state.layout, (layout) => change({ layout })),
    ),
    model.standIn && el("p.tv-stand-in", {}, model.standIn),
    model.noTypes && el("p.tv-quiet", {}, model.noTypes),
    // The grid draws only what is in sight, so this is what a screen reader or a page search can rely on.
    el("p.tv-offscreen", {}, `input_ids of ${model.rows[0].label}: ${ids.slice(0, 64).join(" ")}`),
    slides && context.length && lengthSlider(context),
    views[state.layout](),
    el("div.tv-bar", {}, el("span.tv-quiet.tv-grow", {}, legend(model), seeMask && [" · ", seeMask]), fold, toggles),
  );
}

/** The cells of the findings that matter. Those about tokens are marked in the line `field`. */
export function findingMarks(findings, field) {
  return findings
    .filter(({ severity }) => severity !== "note")
    .map(({ cells, severity, line }) =>
      line === "tokens" ? { cells, field, look: `tv-mark-${severity}` } : { cells, field: line, look: "tv-mark-lost" },
    );
}

/** One line that explains the marks which are in this batch. */
export function legend(model, lines = ["attention_mask"]) {
  const pieces = Object.entries(model.pieces);
  const uses = (sign) => pieces.some(([id, [token]]) => token !== sign && model.name(Number(id)).startsWith(sign));
  const continues = model.raw ? model.prefix : "…";
  return [
    lines.includes("attention_mask") && "mask 1: read, 0: ignored",
    model.prefix && uses(continues) && `${continues} continues a word`,
    ...["·", "Ġ", "▁"].map((sign) => uses(sign) && `“${sign}” is a space`),
    !model.raw && pieces.some(([id]) => model.isBytes(id)) && "hex pairs are bytes of a character",
    model.rows[0].labels && "label -100: not learned",
    model.sources[0].learned && `underlined: ${model.rows[0].answer ? "the answer" : "learned"}`,
    model.rows[0].labels && model.predictsNext && "point at a label to see which token must predict it",
    model.rows.some(({ starts }) => starts.length > 1) && "a bar in position_ids starts a sample",
  ]
    .filter(Boolean)
    .join(" · ");
}
