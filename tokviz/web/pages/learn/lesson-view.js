// A lesson: its opening words above the inputs, and under them the live views with the question beside them.
import { button, choice, el, range } from "../../core/dom.js";
import { callout } from "../../report/findings-view.js";
import { liveViews } from "./live-views.js";

const [BESIDE_FROM, QUESTION_WIDTH] = [820, 370];

/** Markdown as the server parsed it: strings, and lists that start with a tag or a link's address. */
function prose(nodes) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const [tag, ...children] = node;
    return /[:/?]/.test(tag)
      ? el("a", { href: tag, target: "_blank", rel: "noreferrer" }, prose(children))
      : el(tag, {}, prose(children));
  });
}

export function leadView({ act }, { title, number, questions, faults, note, intro, hasPrevious }) {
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
      hasPrevious && button("Back", () => act({ type: "previous" })),
      questions > 1 &&
        el("span.tv-bar", {}, el("span.tv-quiet", {}, "Question"), choice("Question", places, String(number), go)),
      button("Start over", () => go(number)),
      button("Open in Explore", () => act({ type: "go", page: "explore" })),
    ),
    intro && el("div.tv-prose", {}, prose(intro)),
    note && el("p.tv-quiet", {}, note),
  ];
}

export function lessonView(context, { controls, asks, choices, outcome, views, misfit, attention, number }) {
  const control = ({ key, labels, chosen }) =>
    el(
      "span.tv-bar",
      {},
      el("code", {}, key),
      choice(key, { ...labels }, String(chosen), (index) =>
        context.act({ type: "control", key, index: Number(index) }),
      ),
    );
  const wayBack = button("Back to the lesson's case", () => context.act({ type: "question", number }));
  const settings = controls.length > 0 && el("div.tv-bar.tv-controls", {}, controls.map(control));
  if (!asks) return [settings, misfit && el("div.tv-findings", {}, callout("note", null, misfit, wayBack))];
  const isBeside = context.width >= BESIDE_FROM;
  const width = isBeside ? context.width - QUESTION_WIDTH : context.width;
  return el(
    isBeside ? "div.tv-exercise.tv-side-by-side" : "div.tv-exercise",
    {},
    el("div.tv-exhibit", {}, settings, liveViews({ ...context, width }, views, attention)),
    el(
      "section.tv-question",
      { "aria-label": "Question" },
      el("div.tv-prose", {}, prose(asks)),
      outcome ? verdict(context, outcome) : prediction(context, choices),
    ),
  );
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

function verdict({ act }, { predicted, isRight, right, now, tells, next }) {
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
