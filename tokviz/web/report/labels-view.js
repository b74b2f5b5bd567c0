// Labels for the other common jobs: tags under their words, answers in their windows, and a decoder's targets.
import { findingMarks } from "./grid/batch-section.js";
import { el, fill, heading, range } from "../core/dom.js";
import { spelled } from "../core/glyphs.js";
import { gridView } from "./grid/grid-view.js";
import { Linker } from "./linking.js";
import { Model } from "./model.js";
import { textView } from "./text-view.js";

const listed = (name, lines) =>
  el("div.tv-scroller.tv-listed", { tabindex: 0, role: "group", "aria-label": name }, lines);

export function tagsView(tags) {
  if (!tags) return null;
  const line = (words, source) =>
    el(
      "div.tv-text",
      {},
      el("span.tv-number", {}, String(source + 1)),
      el(
        "div.tv-tagged",
        {},
        words.map(({ word, tag, first, stop, lost }) =>
          el(
            "span.tv-result",
            {},
            el(
              `span.tv-piece.${lost ? "tv-cut" : "tv-word"}`,
              {
                "data-k":
                  range(first, Math.min(stop, first + 50))
                    .map((at) => `t${source}.${at}`)
                    .join(" ") || null,
              },
              spelled(word.slice(0, 100)) || "(empty)",
            ),
            el(
              `span.tv-piece.${lost ? "tv-mark-lost" : "tv-flag"}`,
              {},
              spelled(tag.slice(0, 40)),
              lost && `: ${lost}`,
            ),
          ),
        ),
      ),
    );
  return el("section.tv-section", {}, heading("Tags", tags.summary), listed("Tags", tags.texts.map(line)));
}

export function answersView(answers) {
  const place = ([row, held]) =>
    el(
      `span.tv-piece.${held ? "tv-mark-kept" : "tv-off"}`,
      {},
      held ? `row ${row}: start ${held[0]}, end ${held[1]}` : `row ${row}: misses it`,
    );
  const line = ({ label, says, note, windows }) =>
    el("div.tv-bar.tv-answer", {}, el("span.tv-quiet", {}, label), says, windows.map(place), note && el("b", {}, note));
  const note = "start_position and end_position, both included; 0 and 0 where a row misses the answer";
  return (
    answers.length > 0 && el("section.tv-section", {}, heading("Answers", note), listed("Answers", answers.map(line)))
  );
}

/** The targets have tokens of their own, so they are linked among themselves. */
export function targetView(outer, target, findings) {
  if (!target) return null;
  const root = el("div.tv-target");
  const model = new Model(target, outer.state.raw);
  const context = { ...outer, model, linker: new Linker(root, model, outer) };
  const fields = ["tokens", "labels", ...(model.rows[0].fed ? ["decoder_input_ids", "decoder reads"] : [])];
  const own = findings.filter(({ line }) => line === "target").map((finding) => ({ ...finding, line: "labels" }));
  fill(
    root,
    el("section.tv-section", {}, heading(model.title, context.linker.status), textView(context, "targets")),
    el(
      "section.tv-section",
      {},
      heading("What the decoder receives", model.shape),
      model.standIn && el("p.tv-stand-in", {}, model.standIn),
      gridView(context, fields, findingMarks(own, "tokens"), "target grid"),
      el(
        "p.tv-quiet",
        {},
        "label -100: not learned · the decoder reads the labels moved one to the right, and must write each",
      ),
    ),
  );
  return root;
}
