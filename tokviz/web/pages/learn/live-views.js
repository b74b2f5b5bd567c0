// The views that a question names, drawn from the live case.
import { el, fill, heading } from "../../core/dom.js";
import { spelled } from "../../core/glyphs.js";
import { attentionView } from "../../report/attention/attention-view.js";
import { positionIds } from "../../report/attention/positions-view.js";
import { weightsView } from "../../report/attention/weights-view.js";
import { findingsView } from "../../report/findings-view.js";
import { findingMarks, legend } from "../../report/grid/batch-section.js";
import { gridView } from "../../report/grid/grid-view.js";
import { Linker } from "../../report/linking.js";
import { Model } from "../../report/model.js";
import { picturesSection } from "../../report/pictures/pictures-view.js";
import { renderedSection } from "../../report/rendered-view.js";
import { textView } from "../../report/text-view.js";
import { trainingView } from "./training-view.js";

/**
 * @import { Batch, Context } from "../../core/stage.js"
 * @import { AttentionStatus, LiveViews, Weight } from "../../protocol.js"
 */

const LINES = ["input_ids", "offsets", "attention_mask", "special_tokens_mask", "token_type_ids", "labels"];
const [MOST_WEIGHTS, MOST_CHARACTERS] = [40, 120];

/** @param {string} title @param {unknown} note @param {...unknown} content */
const section = (title, note, ...content) => el("section.tv-section", {}, heading(title, note), content);

/** @param {Context} outer @param {LiveViews} views @param {?AttentionStatus} [attention] */
export function liveViews(outer, { names, batch, findings, weights, training }, attention) {
  const root = el("div.tv-report");
  const model = /** @type {Batch} */ (new Model(batch, null, outer.state.opened));
  const context = { ...outer, model, attention, linker: new Linker(root, model, outer) };
  const [row] = model.rows;
  const has = (/** @type {string} */ name) => names.includes(name);
  /** @type {Record<string, boolean>} */
  const lacks = { offsets: !row.offsets, token_type_ids: !row.types, labels: !row.labels };
  const lines = LINES.filter((line) => has(line) && !lacks[line]);
  const hasSquare = has("attention") || has("square");
  return fill(
    root,
    has("pictures") && picturesSection(context),
    has("rendered") && model.sources[0].contents ? renderedSection(context) : null,
    has("text") && section(model.title, context.linker.status, textView(context)),
    has("characters") && section("Character by character", "", model.sources.slice(0, 8).map(characters)),
    (lines.length > 0 || has("tokens")) &&
      section(
        "What the model receives",
        legend(model, lines),
        model.standIn && el("p.tv-stand-in", {}, model.standIn),
        gridView(context, ["tokens", ...lines], findingMarks(findings, "tokens")),
      ),
    hasSquare && section("Who sees whom", "", attentionView(context, { positions: false, masks: has("attention") })),
    attention && weightsView(context, attention),
    has("position_ids") && section("Positions in row 1", "", positionIds(model, row)),
    weights &&
      section("One token's attention", "made-up scores; a share is e^score over the row's sum", worked(model, weights)),
    training && trainingView(context, training, has("training")),
    el("div.tv-findings", {}, findingsView(/** @type {any} */ (context), findings)),
  );
}

/** @param {{text: string}} source */
function characters({ text }) {
  const cells = Array.from(text)
    .slice(0, MOST_CHARACTERS)
    .map((character, at) => el("span", {}, el("bdi", {}, spelled(character)), el("span.tv-quiet", {}, String(at))));
  return el("div.tv-characters", {}, cells);
}

/** @param {Batch} model @param {Weight[]} all */
function worked(model, all) {
  const weights = all.filter((weight, index) => index < MOST_WEIGHTS || weight.is_padding);
  const share = (/** @type {number} */ value, isWasted = false) =>
    el(
      `td.tv-share${isWasted ? ".tv-wasted" : ""}`,
      { style: `--share:${100 * value}%` },
      `${Math.round(100 * value)}%`,
    );
  /** @type {Record<string, (weight: Weight) => Element>} */
  const lines = {
    score: ({ score }) => el("td", {}, String(score)),
    "share without the mask": ({ unmasked, is_padding: isPadding }) => share(unmasked, isPadding),
    attention_mask: ({ is_padding: isPadding }) =>
      el(`td.${isPadding ? "tv-off" : "tv-on"}`, {}, isPadding ? "0" : "1"),
    "score with the mask": ({ score, is_padding: isPadding }) => el("td", {}, isPadding ? "−∞" : String(score)),
    "share with the mask": ({ masked }) => share(masked),
  };
  const head = weights.map(({ position, times }) => {
    const { id, look } = model.cell(0, position);
    return el(`th.${look}`, { scope: "col" }, `${times > 1 ? `${times} × ` : ""}${model.name(id)}`);
  });
  return el(
    "div.tv-scroller",
    { tabindex: 0, role: "group", "aria-label": "One token's attention" },
    el(
      "table.tv-worked",
      {},
      el("tr", {}, el("th", { scope: "row" }, "looks at"), head),
      Object.entries(lines).map(([name, cell]) => el("tr", {}, el("th", { scope: "row" }, name), weights.map(cell))),
    ),
  );
}
