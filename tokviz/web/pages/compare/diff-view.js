// Every difference between two of the checkpoints, on request.
import { choice, el, heading } from "../../core/dom.js";
import { findingsView } from "../../report/findings-view.js";

/**
 * @param {import("../../core/stage.js").Context} context
 * @param {import("../../protocol.js").CompareData} data
 */
export function diffView(context, { comparison, diff }) {
  const names = comparison?.names ?? [];
  const pairs = names.flatMap((_, one) => names.slice(one + 1).map((_, gap) => [one, one + 1 + gap]));
  if (!pairs.length) return null;
  const short = (/** @type {number} */ place) => names[place].split("/").at(-1);
  const labels = Object.fromEntries(pairs.map((pair) => [pair, `Check ${pair.map(short).join(" against ")}`]));
  /** @param {string} key */
  const choose = (key) => {
    const [one, other] = key.split(",").map(Number);
    context.act?.({ type: "diff", pair: key === String(diff?.pair) ? null : [one, other] });
  };
  return el(
    "section.tv-section.tv-diff",
    {},
    heading("Are two of them the same?", "vocabularies, pipelines, settings, templates and your texts"),
    choice("Two checkpoints", labels, String(diff?.pair), choose),
    diff &&
      el(
        "div.tv-findings",
        {},
        diff.busy
          ? el("div.tv-bar", {}, el("progress", { "aria-label": diff.busy }), el("span.tv-quiet", {}, `${diff.busy}…`))
          : el("b", {}, diff.verdict),
        findingsView({ ...context, lessons: {} }, diff.findings),
      ),
  );
}
