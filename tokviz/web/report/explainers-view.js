// What each truncation strategy would cut, and what added tokens change.
import { button, el, heading } from "../core/dom.js";
import { spelled } from "../core/glyphs.js";

export function strategiesView({ act }, strategies) {
  const line = ({ name, outcome, chosen }) => [
    act && !chosen
      ? button(name, () => act({ type: "truncation", name }), {}, "tv-link")
      : el(chosen ? "b" : "span", {}, name),
    el("span", {}, outcome, chosen && " (in use)"),
  ];
  return strategies.length > 0 && el("div.tv-strategies", {}, strategies.map(line));
}

export function additionsView(additions) {
  if (!additions) return null;
  const split = (tokens) => tokens.map((token) => el("span.tv-chip.tv-off", {}, spelled(token)));
  const line = ({ token, id, is_new: isNew, before, after }) =>
    el(
      "div.tv-bar.tv-addition",
      {},
      el("span.tv-chip.tv-flag", {}, spelled(token)),
      el("span.tv-quiet", {}, isNew ? `new id ${id}` : `already id ${id}`),
      el("span.tv-chips", {}, split(before)),
      "→",
      el("span.tv-chips", {}, split(after)),
    );
  return el("section.tv-section", {}, heading("Added tokens", additions.summary), additions.tokens.map(line));
}
