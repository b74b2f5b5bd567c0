// Why this split: one word at each stage of the tokenizer, with the model's steps to walk through.
import { button, el, number, range } from "../../core/dom.js";
import { spelled } from "../../core/glyphs.js";
import { PICTURES } from "./why-pictures.js";

/** While another tab is open, choosing a token above the tabs opens this one on its word. */
export function openWhyOnChoice({ model, linker, change, act }, tabs) {
  linker.onChoose = (key, view) => {
    const { source, index } = model.find(key);
    if (source == null || tabs.contains(view)) return;
    act?.({ type: "focus", source, index });
    change({ tab: "why", word: { source, index }, step: null, revealsWhy: true });
  };
}

export function whyView(context, { words, none, stages, framings }) {
  const { model, linker, state, change, act, mounted } = context;
  // The tabs are often below the screen's edge, where the click would seem to have done nothing.
  if (state.revealsWhy)
    mounted.push(() => linker.root.querySelector('[data-stage="Tokens"]')?.scrollIntoView({ block: "nearest" }));
  state.revealsWhy = false;
  if (!words.length) return el("p.tv-quiet", {}, none);
  const holding = (token) =>
    words.find(
      ({ source, first, count }) => source === token?.source && first <= token.index && token.index < first + count,
    );
  const choose = (token) => {
    if (token.source == null || !(act || holding(token))) return;
    // Words near the ends of those that were sent have neighbours that were not.
    act?.({ type: "focus", source: token.source, index: token.index });
    change({ word: { source: token.source, index: token.index }, step: null });
  };
  linker.onChoose = (key) => choose(model.find(key));
  // Until one is chosen, the word with the most tokens has the most to tell.
  const word = holding(state.word) ?? words.reduce((most, each) => (each.count > most.count ? each : most));
  const chip = (text, look = "tv-off", attributes = {}) => el(`span.tv-piece.${look}`, attributes, spelled(text));
  const pieces = words
    .filter(({ source }) => source === word.source)
    .map((each) =>
      button(
        spelled(each.piece),
        () => choose({ source: each.source, index: each.first }),
        {
          "aria-pressed": String(each === word),
          "data-name": `word ${each.first}`,
          "data-k": range(0, each.tokens.length)
            .map((at) => `t${each.source}.${each.first + at}`)
            .join(" "),
          disabled: each.count === 0,
        },
        "tv-piece",
      ),
    );
  const tokens = word.tokens.map((text, at) => {
    const { key, look } = model.token(word.source, word.first + at);
    return el("span.tv-result", {}, chip(text, look, { "data-k": key }), el("span.tv-quiet", {}, String(word.ids[at])));
  });
  const does = (stage, idle) => (stage in stages ? stages[stage] || idle : "");
  const normalized = word.isAdded
    ? "left as an added token"
    : word.normalized == null
      ? "depends on the text around it"
      : "no change";
  const framing = framings[word.source];
  return el(
    "div.tv-why",
    {},
    stage(
      "Original",
      "Click any token to explain its word.",
      chip(word.original),
      quiet(model.sources[word.source].label),
    ),
    stage(
      "Normalizer",
      does("normalizer", "this tokenizer has none"),
      word.changed && word.normalized != null ? chip(word.normalized, "tv-flag") : quiet(normalized),
    ),
    stage(
      "Pre-tokenizer",
      does("pre-tokenizer", "none, so the text is one word"),
      pieces,
      word.legend && quiet(word.legend),
    ),
    stage("Model", does("model", ""), word.unavailable ? el("p", {}, word.unavailable) : steps(context, word)),
    stage(
      "Tokens",
      "with their ids",
      tokens,
      word.count > tokens.length && quiet(`and ${number(word.count - tokens.length)} more`),
    ),
    stage(
      "Post-processor",
      "adds special tokens",
      framing.some(([, isAdded]) => isAdded)
        ? framing.map(([text, isAdded]) => (isAdded ? chip(text, "tv-special") : quiet(text)))
        : quiet("adds nothing here"),
    ),
  );
}

const quiet = (text) => el("span.tv-quiet", {}, text);

function stage(name, does, ...content) {
  return el(
    "div.tv-stage-line",
    { "data-stage": name },
    el("div", {}, el("b", {}, name), el("p.tv-quiet", {}, does)),
    el("div.tv-bar", {}, content),
  );
}

/** The picture after `state.step` steps. Past the last one it shows how the word ends up. */
function steps({ state, change, mounted }, word) {
  if (word.kind === "whole") return el("p", {}, word.steps[0].says);
  const last = word.steps.length + 1;
  const at = Math.min(state.step ?? last, last);
  const go = (label, to) => button(label, () => change({ step: Math.max(0, Math.min(to, last)) }));
  const place = at === 0 ? "Start" : at === last ? "Result" : `Step ${at} of ${last - 1}`;
  const picture = el(
    "div.tv-scroller.tv-steps",
    { tabindex: 0, role: "group", "aria-label": "The steps so far" },
    PICTURES[word.kind](word, at),
  );
  mounted.push(() => {
    const newest = picture.querySelector(".tv-newest");
    if (newest)
      picture.scrollTo(newest.offsetLeft - picture.clientWidth / 2, newest.offsetTop - picture.clientHeight / 2);
  });
  return el(
    "div.tv-walk",
    {},
    el(
      "div.tv-bar",
      {},
      go("From the start", 0),
      go("Back", at - 1),
      go("Forward", at + 1),
      go("To the result", last),
      el("b", {}, place),
    ),
    el("p", { role: "status" }, at === 0 ? word.opening : at === last ? word.closing : word.steps[at - 1].says),
    picture,
  );
}
