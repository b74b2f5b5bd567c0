// The pictures of a batch, what they cost, and the settings that decide it.
import { button, el, fill, heading, number, toggle } from "../../core/dom.js";
import { scroller } from "../../core/scrolling.js";
import { figure, tally } from "./figure.js";

/**
 * @import { BatchContext } from "../../core/stage.js"
 * @import { Cost, CostsPayload, ShownPicture } from "../../protocol.js"
 */

const MOST_PICTURES = 24;

/**
 * @param {BatchContext} context @param {?CostsPayload} [costs]
 * @param {?((context: any) => Element)} [slider] Draws max_length, which stands here so that its cuts are in sight.
 */
export function picturesSection(context, costs, slider) {
  const { model, keep } = context;
  /** @type {{source: number, picture: ShownPicture, place: number}[]} */
  const all = model.sources.flatMap(({ pictures = [] }, source) =>
    pictures.map((picture, place) => ({ source, picture, place })),
  );
  if (!all.length) return null;
  const figures = all
    .slice(0, MOST_PICTURES)
    .map(({ source, picture, place }) => figure(context, source, picture, place, all.length > 1 ? 0.7 : 1));
  const more =
    all.length > MOST_PICTURES && el("p.tv-quiet", {}, `${number(all.length - MOST_PICTURES)} more are not drawn.`);
  const view = scroller("pictures", context, [figures, more]);
  view.tabIndex = 0;
  context.linker.follow(view, (/** @type {string} */ key) => {
    const { source, index = -1 } = model.find(key) ?? {};
    const node =
      figures[
        all.findIndex((each) => each.source === source && each.picture.first <= index && index < each.picture.stop)
      ];
    if (node) view.reveal({ top: node.offsetTop, height: node.offsetHeight });
  });
  // A learner is still to predict the count.
  const panel = model.sources[0].unbanded
    ? null
    : fill(
        keep("costs", "div.tv-costs"),
        share(context, all.length),
        costs && settings(context, costs),
        slider?.(context),
      );
  return fill(
    keep("pictures", "section.tv-section.tv-pictures"),
    heading(
      `The picture${all.length > 1 ? "s" : ""}, as tokens`,
      "point at a part to find its tokens, and click to open them",
    ),
    fill(keep("pictures", "div.tv-gallery"), view, panel),
  );
}

/** @param {BatchContext} context @param {number} pictures */
function share({ model }, pictures) {
  let [images, lost, tokens] = [0, 0, 0];
  for (const { ids, cut, pictures: drawn = [] } of model.sources) {
    const counted = tally(
      cut,
      drawn.flatMap(({ tiles }) => tiles),
    );
    [images, lost, tokens] = [images + counted.all, lost + counted.lost, tokens + ids.length];
  }
  const part = (/** @type {string} */ look, /** @type {number} */ size) =>
    size > 0 && el(`span.${look}`, { style: `flex-grow:${size}` });
  const whose = model.sources.length > 1 ? "the chats’" : "the chat’s";
  return el(
    "div",
    {},
    el(
      "p",
      {},
      el("b.tv-image-count", {}, number(images)),
      ` of ${whose} ${number(tokens)} tokens are ${pictures > 1 ? "pictures" : "the picture"}`,
    ),
    el(
      "div.tv-budget",
      {},
      part("tv-share-kept", images - lost),
      part("tv-share-lost", lost),
      part("tv-share-text", tokens - images),
    ),
    lost > 0
      ? el("p.tv-cut-count", {}, `Truncation cuts ${number(lost)} of them.`)
      : el(
          "p.tv-quiet",
          {},
          model.rows.length > model.sources.length ? "Each is in some window." : "None of them is cut.",
        ),
  );
}

/** @param {BatchContext} context @param {CostsPayload} costs */
function settings({ act }, { settings: offered, given }) {
  const reset = given && button("Reset", () => act?.({ type: "unset", key: "processor_kwargs" }), {}, "tv-link");
  const control = (/** @type {Cost} */ { name, value }) => {
    const set = (/** @type {number | boolean} */ to) => act?.({ type: "cost", name, value: to });
    if (typeof value === "boolean") return toggle(name, value, set);
    const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) =>
      target.validity.valid && set(target.valueAsNumber);
    const attributes = { type: "number", min: 1, required: "", value, onchange, "data-name": name };
    return el(
      "div.tv-bar",
      {},
      el("label.tv-toggle", {}, name, el("input.tv-amount", attributes)),
      button("÷ 2", () => set(Math.ceil(value / 2)), { "aria-label": `Halve ${name}`, "data-name": `halve ${name}` }),
      button("× 2", () => set(value * 2), { "aria-label": `Double ${name}`, "data-name": `double ${name}` }),
    );
  };
  const says = offered.length
    ? "What decides the cost"
    : "None of the processor’s usual settings changed the cost when tried.";
  return el(
    "div.tv-settings",
    {},
    el("span.tv-quiet", {}, says),
    offered.map(control),
    given && el("p.tv-quiet", {}, el("span.tv-given", {}, `processor_kwargs = ${JSON.stringify(given)}`), " ", reset),
  );
}
