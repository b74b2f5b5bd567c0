// A lesson: its opening words above the inputs, and under them the live views with the question.
import { button, choice, el, range } from "../../core/dom.js";
import { callout } from "../../report/findings-view.js";
import { fillScreen } from "./filling.js";
import { liveViews } from "./live-views.js";

const [WIDE_FROM, QUESTION_WIDTH, FRAME] = [820, 356, 38];
// These, like any chat, need height more than width, so the question stands beside them.
const TALL = ["square", "attention", "model_attention", "training", "findings"];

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

/** One box however many there are, since every student has it above every lesson. */
function forTeacher(word, [first, ...others]) {
  const lines = others.map((other) => el("div", {}, other));
  const more = others.length > 0 && el("details", {}, el("summary", {}, `${others.length} more`), lines);
  return first && callout("warning", word, [first, more]);
}

export function leadView({ act }, { title, number, questions, faults, mistakes, note, intro, hasPrevious, isChanged }) {
  const places = Object.fromEntries(range(0, questions).map((each) => [each, String(each + 1)]));
  const go = (to) => act({ type: "question", number: Number(to) });
  return [
    el("div.tv-findings", {}, forTeacher("Lesson left out", faults), forTeacher("Mistake in a lesson", mistakes)),
    el(
      "div.tv-bar.tv-lesson-head",
      {},
      el("div.tv-lesson-title.tv-grow", { role: "heading", "aria-level": 1 }, title),
      button("Start over", () => go(number), { disabled: !isChanged }, "tv-link.tv-restart"),
      button("Open in Explore", () => act({ type: "go", page: "explore" }), {}, "tv-link"),
      hasPrevious && button("Back", () => act({ type: "previous" })),
      questions > 1 &&
        el("span.tv-bar", {}, el("span.tv-quiet", {}, "Question"), choice("Question", places, String(number), go)),
    ),
    intro && el("div.tv-prose", {}, prose(intro)),
    note && el("p.tv-quiet", {}, note),
    el("p.tv-quiet.tv-invitation", {}, "Change this as you like"),
  ];
}

export function lessonView(context, { controls, drawn, asks, choices, outcome, views, misfit, attention, number }) {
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
  const isWide = context.width >= WIDE_FROM;
  const isChat = Boolean(views.batch.sources[0]?.contents);
  const isBeside = isWide && (isChat || drawn.some((name) => TALL.includes(name)));
  const width = context.width - FRAME - (isBeside ? QUESTION_WIDTH : 0);
  const picture = liveViews({ ...context, width }, views, attention);
  const exercise = el(
    `div.tv-exercise${isBeside ? ".tv-side-by-side" : isWide ? ".tv-stacked" : ""}`,
    {},
    el("div.tv-exhibit", {}, settings, picture),
    el(
      "section.tv-question",
      { "aria-label": "Question" },
      el("div.tv-prose.tv-asks", {}, prose(asks)),
      outcome ? verdict(context, outcome) : prediction(context, choices),
    ),
  );
  const fit = () => fillScreen(exercise, picture, isWide);
  // First of all, since the views restore their scroll positions in the size that they end up with.
  context.mounted.unshift(fit);
  addEventListener("resize", fit, { signal: context.signal });
  document.fonts.addEventListener("loadingdone", fit, { signal: context.signal });
  return exercise;
}

function prediction({ act, state }, choices) {
  const predict = (value) => ((state.typed = ""), act({ type: "predict", value }));
  // The control that follows has the same name, so the keyboard's place is kept.
  const named = { "data-name": "lesson" };
  if (choices.length)
    return el(
      "div.tv-bar.tv-predicting",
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
    "form.tv-bar.tv-predicting",
    { onsubmit: (event) => (event.preventDefault(), predict(field.value)) },
    field,
    el("button.tv-button.tv-primary", named, "Check"),
    button("Just show me", () => predict(""), named, "tv-link"),
  );
}

function verdict({ act }, { predicted, isRight, right, now, tells, next }) {
  const said = isRight
    ? `✓ Right${now === right ? "" : " when you answered"}: ${right}.`
    : `${predicted ? `You said “${predicted}”. ` : ""}The answer ${now === right ? "is" : "was"}: ${right}.`;
  return [
    el(
      `p.tv-verdict.${isRight ? "tv-good" : "tv-warning"}`,
      { role: "status" },
      el("b", {}, said),
      now !== right && ` After your change it is: ${now}.`,
    ),
    el("div.tv-prose.tv-tells", {}, prose(tells)),
    el(
      "div.tv-bar.tv-onward",
      {},
      next && button(next, () => act({ type: "next" }), { "data-name": "lesson" }, "tv-button.tv-primary"),
      button("Hide the answer, to predict again", () => act({ type: "hide" }), { "data-name": "lesson" }, "tv-link"),
    ),
  ];
}
