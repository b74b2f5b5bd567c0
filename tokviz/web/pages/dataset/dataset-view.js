// The Dataset page. Its slider outlives each update, so that a drag is never interrupted.
import { sourceView } from "./dataset-source.js";
import { button, choice, codeBlock, el, heading, number } from "../../core/dom.js";
import { histogramView } from "./histogram-view.js";
import { findingsView, verdictView } from "./verdict-view.js";
import { factTable } from "../../report/inspection-view.js";
import { Stage } from "../../core/stage.js";
import { TemplateField } from "./template-field.js";
import { limitUploads } from "./upload-limit.js";

const LISTS = {
  longest: "Longest",
  unknown: "Unknown tokens",
  special: "Special tokens",
  empty: "Empty",
  skipped: "Skipped",
};

export class DatasetView {
  constructor(state, act) {
    this.act = act;
    [this.source, this.verdict, this.chart, this.costs, this.findings, this.rest] = [0, 1, 2, 3, 4, 5].map(
      () => new Stage({ state, act, move: (value) => this.pick(value) }),
    );
    this.progress = el("progress", { "aria-label": "Progress" });
    this.step = el("span.tv-quiet", { role: "status" });
    this.cancel = button("Cancel", () => act({ type: "cancel" }));
    this.again = button("Start again", () => act({ type: "again" }));
    this.status = el("div.tv-bar.tv-search.tv-working", {}, this.cancel, this.again, this.progress, this.step);
    const oninput = ({ target }) => this.pick(Number(target.value));
    this.slider = el("input.tv-slider", { type: "range", "aria-label": "max_length slider", oninput });
    this.field = el("input.tv-field", {
      type: "number",
      oninput: ({ target }) => this.move(target.validity.badInput ? "NaN" : target.value),
    });
    this.refusal = el("p.tv-stand-in", { role: "alert", "data-part": "refusal" });
    this.template = new TemplateField(act);
    this.reset = button("", () => this.move(""), { "data-name": "recommended" }, "tv-link");
    const bar = el("div.tv-bar", {}, el("label.tv-setting", {}, "max_length", this.field), this.reset);
    const left = el("div.tv-lengths", {}, this.chart.node, this.slider, bar, this.refusal);
    this.results = el(
      "div",
      {},
      this.verdict.node,
      el("div.tv-survey", {}, left, this.costs.node),
      this.findings.node,
      this.rest.node,
    );
    this.node = el("div.tv-dataset", { hidden: "" }, this.source.node, this.template.node, this.status, this.results);
  }

  pick(length) {
    this.move(String(Math.max(length, this.survey.least)));
  }

  /** @param {string} value As it is typed, or empty for the recommended length. */
  move(value) {
    this.wanted = value;
    this.act({ type: "max-length", value });
    this.draw(value);
  }

  /** Until the server has answered, the chart follows a plain number. */
  draw(typed, answered) {
    const { histogram, covers, limit, least, recommended, summary } = this.survey;
    const plain = /^\d{1,9}$/.test(typed) && typed >= least ? Number(typed) : null;
    const maxLength = answered ?? (typed ? plain : recommended);
    const max = histogram.step * histogram.counts.length;
    Object.assign(this.slider, { min: 0, max, value: maxLength ?? 0 });
    Object.assign(this.field, { min: least, placeholder: recommended ?? "" });
    if (document.activeElement !== this.field) this.field.value = typed || (recommended ?? "");
    this.reset.textContent = `Back to the recommended ${number(recommended ?? 0)}`;
    this.reset.hidden = recommended === null || maxLength === recommended;
    this.chart.show(histogramView, { ...histogram, covers, limit, maxLength, summary });
  }

  update(data) {
    this.node.hidden = !data;
    if (!data) return;
    const { name, reading, source, busy, fraction, cancelled, survey, asked, timing } = data;
    const { encodings, headerLine, isTooLarge, isEarly, refusal } = data;
    this.source.show(sourceView, { name, reading, source, encodings, headerLine, isTooLarge });
    this.template.update(data.template);
    limitUploads(this.node, data.mostUploadBytes, (names) => this.act({ type: "too-large", names }));
    this.status.hidden = !busy && !cancelled;
    this.cancel.hidden = this.progress.hidden = !busy;
    this.again.hidden = !cancelled;
    this.step.textContent = busy ? `${busy}…` : "Cancelled.";
    if (fraction == null) this.progress.removeAttribute("value");
    else this.progress.value = fraction;
    this.results.hidden = !survey;
    if (!survey) this.wanted = undefined;
    this.survey = survey;
    if (!survey) return;
    if (this.wanted !== undefined && this.wanted !== asked) this.draw(this.wanted);
    else this.draw(asked, refusal ? null : survey.maxLength);
    this.refusal.textContent = refusal ?? "";
    // They keep their room, or the page would jump as "128" is typed by way of "1".
    for (const { node } of [this.costs, this.findings, this.rest]) node.style.visibility = refusal ? "hidden" : "";
    const { recommendation, rows, skipped, notes, counts, python, speed } = survey;
    this.verdict.show(verdictView, {
      recommendation,
      findings: survey.findings,
      learned: survey.learned,
      pictures: survey.pictures,
      leftOut: survey.leftOut,
      isEarly: Boolean(isEarly),
      showsFindings: !refusal,
    });
    this.costs.show(costsView, survey);
    this.findings.show(findingsView, survey.findings);
    this.rest.show(rowsView, { rows, skipped, notes, counts, python, timing, speed, isEarly });
  }
}

function costsView({ move }, { maxLength, cut, overLimit, covers, padding, batchSize }) {
  if (maxLength === null) return [];
  const figure = ([name, amount, share]) =>
    el("div", {}, el("b.tv-figure", {}, amount), el("span.tv-quiet", {}, ` ${name} (${share})`));
  const cover = ({ percent, length, sure }) => [
    button(number(length), () => move(length), { "data-name": `p${percent}`, title: "Use this max_length" }, "tv-link"),
    el("span", {}, `covers ${percent}% of the rows`, sure && el("span.tv-quiet", {}, ` (95% sure: ${sure})`)),
  ];
  const share = ([name, part, text]) => [
    el("span", {}, name),
    el("span.tv-meter", {}, el("span", { style: `width:${100 * part}%` })),
    el("b", {}, text),
  ];
  return [
    el(
      "section.tv-section",
      { "data-part": "cut" },
      heading(`At max_length ${number(maxLength)}`, ""),
      overLimit && el("p.tv-stand-in", {}, overLimit),
      el("div.tv-figures", {}, cut.map(figure)),
      el("div.tv-covers", {}, covers.map(cover)),
    ),
    el(
      "section.tv-section",
      {},
      heading("Cells that are padding", `in batches of ${number(batchSize)}`),
      el("div.tv-shares", {}, padding.map(share)),
    ),
  ];
}

function rowsView({ state, change, act }, { rows, skipped, notes, counts, python, timing, speed, isEarly }) {
  const kinds = Object.keys(LISTS).filter((kind) => kind === "longest" || counts[kind]);
  const open = kinds.includes(state.rowList) ? state.rowList : "longest";
  const labels = kinds.map((kind) => [kind, LISTS[kind] + (counts[kind] ? ` (${number(counts[kind])})` : "")]);
  const opener = (row) =>
    button(
      "Open in Explore",
      () => act({ type: "open-row", row }),
      { "aria-label": `Open row ${row} in Explore`, "data-name": `row ${row}` },
      "tv-link",
    );
  const [columns, lines] =
    open === "skipped"
      ? [["row", "at", "why"], skipped.map(([row, ...cells]) => [number(row), ...cells])]
      : [
          ["row", "at", "tokens", "text", ""],
          rows[open].map(([row, place, length, text]) => [
            number(row),
            place,
            number(length),
            el("bdi", {}, text),
            opener(row),
          ]),
        ];
  const save = (what) =>
    button(`Download ${what.toUpperCase()}`, () => act({ type: "download", what }), { disabled: isEarly });
  return [
    el(
      "section.tv-section.tv-row-list",
      {},
      heading(
        "Rows to look at",
        "",
        choice("Rows", Object.fromEntries(labels), open, (rowList) => change({ rowList })),
      ),
      Object.keys(notes).length > 0 &&
        el(
          "ul.tv-notes",
          {},
          Object.values(notes).map((note) => el("li", {}, note)),
        ),
      factTable(
        LISTS[open],
        columns,
        lines.map((cells) => [cells, false]),
      ),
      counts[open] > lines.length && el("p.tv-quiet", {}, `The first ${lines.length} of ${number(counts[open])}.`),
    ),
    el(
      "section.tv-section",
      {},
      heading(
        "These settings in Python",
        isEarly ? "The data is being measured: downloads follow." : "",
        save("json"),
        save("csv"),
      ),
      codeBlock(python),
      el(
        "p.tv-quiet",
        {},
        `Measured at ${speed}. `,
        timing ??
          (!isEarly && button("Time one-by-one against batched calls", () => act({ type: "time" }), {}, "tv-link")),
      ),
    ),
  ];
}
