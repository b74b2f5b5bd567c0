// A lesson: its opening words above the inputs, and under them the controls, the question and the live views.
import { attentionView, positionIds } from "../../report/grid/attention-view.js";
import { findingMarks, legend } from "../../report/grid/batch-section.js";
import { button, choice, el, fill, heading, range } from "../../core/dom.js";
import { callout, findingsView } from "../../report/findings-view.js";
import { gridView } from "../../report/grid/grid-view.js";
import { Linker } from "../../report/linking.js";
import { Model } from "../../report/model.js";
import { textView } from "../../report/text-view.js";

const LINES = ["input_ids", "offsets", "attention_mask", "special_tokens_mask", "token_type_ids", "labels"];
const MOST_WEIGHTS = 40;

/** Markdown as the server parsed it: strings, and lists that start with a tag or a link's address. */
function prose(nodes) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const [tag, ...children] = node;
    return tag.includes("://")
      ? el("a", { href: tag, target: "_blank", rel: "noreferrer" }, prose(children))
      : el(tag, {}, prose(children));
  });
}

export function leadView({ act }, { title, number, questions, faults, note, intro }) {
  const places = Object.fromEntries(range(0, questions).map((each) => [each, String(each + 1)]));
  const go = (to) => act({ type: "question", number: Number(to) });
  return [
    el(
      "div.tv-findings",
      {},
      faults.map((fault) => callout("warning", "Lesson left out", fault)),
    ),
    el(
      "div.tv-bar",
      {},
      el("div.tv-lesson-title.tv-grow", { role: "heading", "aria-level": 1 }, title),
      questions > 1 && [el("span.tv-quiet", {}, "Question"), choice("Question", places, String(number), go)],
      button("Start over", () => go(number)),
      button("Open in Explore", () => act({ type: "go", page: "explore" })),
    ),
    intro && el("div.tv-prose", {}, prose(intro)),
    note && el("p.tv-quiet", {}, note),
  ];
}

export function lessonView(context, { controls, asks, choices, outcome, views }) {
  const control = ({ key, labels, chosen }) =>
    el(
      "span.tv-bar",
      {},
      el("code", {}, key),
      choice(key, { ...labels }, String(chosen), (index) =>
        context.act({ type: "control", key, index: Number(index) }),
      ),
    );
  return [
    controls.length > 0 && el("div.tv-bar.tv-controls", {}, controls.map(control)),
    asks &&
      el(
        "section.tv-question",
        { "aria-label": "Question" },
        el("div.tv-prose", {}, prose(asks)),
        outcome ? verdict(context, outcome) : prediction(context, choices),
      ),
    views && liveViews(context, views),
  ];
}

function prediction({ act, state }, choices) {
  const predict = (value) => ((state.typed = ""), act({ type: "predict", value }));
  // The control that follows has the same name, so the keyboard's place is kept.
  const named = { "data-name": "lesson" };
  if (choices.length)
    return el(
      "div.tv-bar",
      {},
      choices.map(([value, label]) => button(label, () => predict(value), named)),
    );
  const field = el("input.tv-field", {
    "aria-label": "Your prediction",
    placeholder: "Your prediction",
    autocomplete: "off",
    required: "",
    value: state.typed ?? "",
    oninput: () => (state.typed = field.value),
    ...named,
  });
  return el(
    "form.tv-bar",
    { onsubmit: (event) => (event.preventDefault(), predict(field.value)) },
    field,
    el("button.tv-button.tv-primary", named, "Check"),
    button("Just show me", () => predict(""), named, "tv-link"),
  );
}

function verdict({ act }, { predicted, right, now, tells, next }) {
  const isRight = predicted === right;
  const said = isRight
    ? `✓ Right${now === right ? "" : " when you answered"}: ${right}.`
    : `${predicted ? `You said “${predicted}”. ` : ""}The answer is: ${right}.`;
  return [
    el(
      `p.tv-verdict.${isRight ? "tv-good" : "tv-warning"}`,
      { role: "status" },
      el("b", {}, said),
      now !== right && ` After your change it is: ${now}.`,
    ),
    el("div.tv-prose", {}, prose(tells)),
    el(
      "div.tv-bar",
      {},
      next && button(next, () => act({ type: "next" }), { "data-name": "lesson" }, "tv-button.tv-primary"),
      button("Hide the answer, to predict again", () => act({ type: "hide" }), { "data-name": "lesson" }, "tv-link"),
    ),
  ];
}

function liveViews(outer, { names, batch, findings, weights }) {
  const root = el("div.tv-report");
  const model = new Model(batch, null);
  const context = { ...outer, model, linker: new Linker(root, model, outer) };
  const [row] = model.rows;
  const lacks = { offsets: !row.offsets, token_type_ids: !row.types, labels: !row.labels };
  const lines = LINES.filter((line) => names.includes(line) && !lacks[line]);
  const section = (title, note, ...content) => el("section.tv-section", {}, heading(title, note), content);
  fill(
    root,
    names.includes("text") && section(model.title, context.linker.status, textView(context)),
    (lines.length > 0 || names.includes("tokens")) &&
      section(
        "What the model receives",
        legend(model, lines),
        model.standIn && el("p.tv-stand-in", {}, model.standIn),
        gridView(context, ["tokens", ...lines], findingMarks(findings, "tokens")),
      ),
    names.includes("attention") && section("Who sees whom", "", attentionView(context, false)),
    names.includes("position_ids") && section("Positions in row 1", "", positionIds(model, row.mask, row)),
    weights &&
      section("One token's attention", "made-up scores; a share is e^score over the row's sum", worked(model, weights)),
    el("div.tv-findings", {}, findingsView(context, findings)),
  );
  return root;
}

function worked(model, all) {
  const weights = all.filter((weight, index) => index < MOST_WEIGHTS || weight.is_padding);
  const share = (value, isWasted) =>
    el(
      `td.tv-share${isWasted ? ".tv-wasted" : ""}`,
      { style: `--share:${100 * value}%` },
      `${Math.round(100 * value)}%`,
    );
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
