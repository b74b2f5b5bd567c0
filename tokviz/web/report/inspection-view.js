// A checkpoint's verdict, findings and facts.
import { button, el, heading } from "../core/dom.js";
import { findingsView, remarkView } from "./findings-view.js";
import { glyphs } from "../core/glyphs.js";

export function inspectionView(context, { verdict, findings, hasDiff, tables, chats, template }) {
  const { act } = context;
  const boxes = findingsView(context, findings);
  if (hasDiff && act) {
    boxes[findings.findIndex(({ code }) => code === "class-drift")]
      .querySelector(".tv-actions")
      .append(button("Download the diff", () => act({ type: "diff" })));
  }
  const sections = tables.map(({ title, columns, rows }) =>
    el(
      "section.tv-section",
      {},
      heading(title, ""),
      factTable(
        title,
        columns.length ? [...columns, ""] : [],
        rows.map(([cells, differs]) => [[...cells, differs ? "≠ differs" : ""], differs]),
      ),
    ),
  );
  const probe = ([title, text]) => el("div", {}, el("p.tv-quiet", {}, title), el("div.tv-block", {}, glyphs(text)));
  return [
    el("div.tv-findings", {}, remarkView(verdict), boxes),
    sections,
    chats &&
      el(
        "section.tv-section",
        {},
        heading("Chat template", chats.length ? "tried on three chats" : "This checkpoint has none."),
        el("div.tv-probes.tv-rendered", {}, chats.map(probe)),
        template &&
          el("details", {}, el("summary", {}, "Its source"), el("pre.tv-template-source", { tabindex: 0 }, template)),
      ),
  ];
}

/** @param {[any[], boolean][]} rows Each row's cells, and whether to single it out. */
export function factTable(label, columns, rows) {
  const head =
    columns.length > 0 &&
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        columns.map((name) => el(name ? "th" : "td", {}, name)),
      ),
    );
  const body = rows.map(([[name, ...cells], marked]) =>
    el(
      marked ? "tr.tv-differs" : "tr",
      {},
      el("th", { scope: "row" }, name),
      cells.map((cell, at) => el("td", { "data-column": columns[at + 1] }, cell)),
    ),
  );
  return el(
    "div.tv-scroller",
    { tabindex: 0, role: "group", "aria-label": label },
    el("table.tv-facts", {}, head, el("tbody", {}, body)),
  );
}
