// The proof on the real model: its offer, its progress, and what it measured.
import { button, el, heading } from "../core/dom.js";
import { callout, remarkView } from "./findings-view.js";
import { spelled } from "../core/glyphs.js";

export function proofView(context, status) {
  const { result, stale } = status;
  return el(
    "section.tv-section.tv-proof",
    {},
    heading(
      "Prove it on the real model",
      "each text alone against the same text in the batch: left or right, with or without the mask",
    ),
    runControls(context, status, { type: "prove" }, { type: "cancel" }),
    stale && el("span.tv-stand-in", {}, "The case has changed since this ran."),
    result && [result.remarks.map(remarkView), table(result), result.notes && el("p.tv-quiet", {}, result.notes)],
  );
}

/** The offer to run a model, its progress, or why it cannot run. `start` and `stop` are actions. */
export function runControls({ act }, status, start, stop) {
  const { offer, busy, fraction, cancels, refusal, mayPass, instead } = status;
  const ways = [
    instead && button(`Use ${instead.split("/").at(-1)}`, () => act({ type: "pick", name: instead })),
    mayPass && button("Try again", () => act(stop)),
  ];
  return [
    refusal && callout("note", start.type === "prove" ? "No proof" : "No weights", refusal, ways),
    el(
      "div.tv-bar",
      {},
      offer && button(offer, () => act(start), { "data-name": start.type }),
      cancels && button("Cancel", () => act(stop), { "data-name": start.type }),
      busy && [
        el("progress", { value: fraction, "aria-label": busy }),
        el("span.tv-quiet", { role: "status" }, `${busy}…`),
      ],
    ),
  ];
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
