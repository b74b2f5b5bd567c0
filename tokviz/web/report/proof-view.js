// The proof on the real model: its offer, its progress, and what it measured.
import { button, el, heading } from "../core/dom.js";
import { callout, remarkView } from "./findings-view.js";
import { spelled } from "../core/glyphs.js";

export function proofView({ act }, { offer, busy, fraction, cancels, refusal, instead, result, stale }) {
  const retry = instead
    ? button(`Use ${instead.split("/").at(-1)}`, () => act({ type: "pick", name: instead }))
    : button("Try again", () => act({ type: "cancel" }));
  return el(
    "section.tv-section.tv-proof",
    {},
    heading(
      "Prove it on the real model",
      "each text alone against the same text in the batch: left or right, with or without the mask",
    ),
    refusal && callout("note", "No proof", refusal, retry),
    el(
      "div.tv-bar",
      {},
      offer && button(offer, () => act({ type: "prove" }), { "data-name": "prove" }),
      cancels && button("Cancel", () => act({ type: "cancel" }), { "data-name": "prove" }),
      busy && [
        el("progress", { value: fraction, "aria-label": busy }),
        el("span.tv-quiet", { role: "status" }, `${busy}…`),
      ],
      stale && el("span.tv-stand-in", {}, "The case has changed since this ran."),
    ),
    result && [result.remarks.map(remarkView), table(result), result.notes && el("p.tv-quiet", {}, result.notes)],
  );
}

function table({ output, measure, trials }) {
  const shown = (text) => output && el("td.tv-output", {}, spelled(text));
  const columns = ["padding", output, `largest difference in ${measure}`, "verdict"].filter(Boolean);
  const bodies = trials.map(({ title, alone, readings }) =>
    el(
      "tbody",
      {},
      el("tr", {}, el("th", { colspan: columns.length, scope: "rowgroup" }, title)),
      output && el("tr", {}, el("td", {}, "none: the text alone"), shown(alone), el("td"), el("td")),
      readings.map(({ way, used, output: text, difference, verdict, same }) =>
        el(
          "tr",
          {},
          el("td", {}, way, used && el("span.tv-badge", {}, "as set")),
          shown(text),
          el("td", {}, difference),
          el(`td.${same ? "tv-same" : "tv-changed"}`, {}, `${same ? "✓" : "✗"} ${verdict}`),
        ),
      ),
    ),
  );
  const head = el(
    "thead",
    {},
    el(
      "tr",
      {},
      columns.map((name) => el("th", { scope: "col" }, name)),
    ),
  );
  return el(
    "div.tv-scroller",
    { tabindex: 0, role: "group", "aria-label": "The proof" },
    el("table.tv-readings", {}, head, bodies),
  );
}
