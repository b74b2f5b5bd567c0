// A whole report: the split text, the findings, the batch, and the tabs under it.
import { batchSection } from "./grid/batch-section.js";
import { conversationsView } from "./conversations-view.js";
import { decodedView } from "./decoded-view.js";
import { button, choice, codeBlock, el, fill, heading } from "../core/dom.js";
import { additionsView, strategiesView } from "./explainers-view.js";
import { findingsView } from "./findings-view.js";
import { answersView, tagsView, targetView } from "./labels-view.js";
import { lengthSlider } from "./length/controls.js";
import { atLength } from "./length/preview.js";
import { Linker } from "./linking.js";
import { Model } from "./model.js";
import { picturesSection } from "./pictures/pictures-view.js";
import { renderedSection } from "./rendered-view.js";
import { tableView } from "./table-view.js";
import { textView } from "./text-view.js";
import { openWhyOnChoice, whyView } from "./why/why-view.js";

const TABS = { table: "Token table", why: "Why this split", decoded: "Decoded", python: "Python" };

export function reportView(outer, report) {
  const { hint } = report;
  const follow = hint && outer.act && button(hint.label, () => outer.act({ type: "hint" }), {}, "tv-link");
  const findings = el(
    "div.tv-findings",
    { tabindex: -1, role: "group", "aria-label": "Findings", "data-name": "findings" },
    findingsView(outer, report.findings),
    report.allClear && el("p.tv-quiet.tv-all-clear", {}, report.allClear),
    hint && el("p.tv-quiet", {}, hint.text, " ", follow),
  );
  if (!report.batch) return findings;
  const root = outer.keep("report", "div.tv-report");
  const { length, attention } = report;
  const previewed = length && outer.state.length != null && atLength(report.batch, length, outer.state.length);
  root.classList.toggle("tv-previewing", Boolean(previewed));
  const model = new Model(previewed || report.batch, outer.state.raw, outer.state.opened);
  const context = { ...outer, model, length, attention, linker: new Linker(root, model, outer) };
  const split = fill(
    outer.keep("split", "section.tv-section"),
    heading(model.title, !report.conversations && context.linker.status),
    textView(context),
  );
  const text = [
    model.mode === "chats" ? fill(outer.keep("chat", "div.tv-beside"), renderedSection(context), split) : split,
    tagsView(report.tags),
    strategiesView(context, report.strategies),
    answersView(report.answers),
    additionsView(report.additions),
  ];
  const pictures = picturesSection(context, report.costs, length && lengthSlider);
  // The text of a chat with pictures is tall enough to push a fix off the screen.
  const batch = [!pictures && findings, batchSection(context, report.findings, !pictures)];
  fill(
    root,
    pictures && [pictures, findings],
    report.conversations ? [conversationsView(context, report.conversations), batch, text] : [text, batch],
    targetView(outer, report.target, report.findings),
    tabs(context, report),
  );
  return root;
}

function tabs(context, report) {
  const { state, change, act } = context;
  const views = {
    table: () => tableView(context),
    why: () => report.why && whyView(context, report.why),
    decoded: () => report.decoded && decodedView(context, report.decoded),
    python: () => report.python && codeBlock(report.python),
  };
  const download =
    act && state.tab === "table" && button("Download CSV", () => act({ type: "export", what: "csv" }), {}, "tv-link");
  const section = context.keep("tabs", "section.tv-section.tv-details");
  openWhyOnChoice(context, section);
  return fill(
    section,
    el(
      "div.tv-tab-bar",
      {},
      choice("Details", TABS, state.tab, (tab) => change({ tab }), "tv-tabs"),
      download,
    ),
    views[state.tab]() ?? el("p.tv-quiet", {}, "Working…"),
  );
}
