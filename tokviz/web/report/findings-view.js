// Findings, each with its fixes.
import { button, codeBlock, el } from "../core/dom.js";
import { glyphs } from "../core/glyphs.js";

const WORDS = { error: "Error", warning: "Warning", note: "Note" };

/** A coloured box with a word that says what kind it is. */
export function callout(severity, word, message, actions = [], attributes = {}) {
  return el(
    `div.tv-callout.tv-${severity}`,
    attributes,
    el("b.tv-severity", {}, word ?? WORDS[severity]),
    el("span.tv-message", {}, message),
    el("span.tv-actions", {}, actions),
  );
}

export function remarkView({ tone, headline, detail }) {
  return el(`div.tv-callout.tv-${tone}`, {}, el("span.tv-message", {}, el("b", {}, headline), " ", detail));
}

/** Without a server (`act` is absent) a fix cannot be applied, and is only named. */
export function findingsView({ state, change, act, lessons }, findings) {
  return findings.map(({ code, severity, headline, detail, fixes, beside }) => {
    const opened = fixes.find(({ label }) => state.advice === code + label);
    const actions = fixes.map(({ label, applies, advice }) => {
      const explain = () => change({ advice: state.advice === code + label ? null : code + label });
      const expanded = { "aria-expanded": String(opened?.label === label), "data-name": `how ${code} ${label}` };
      if (!applies) return button(`${label}…`, explain, expanded);
      return [
        act ? button(label, () => act({ type: "fix", code, label })) : el("span.tv-named-fix", {}, label),
        advice && button("How?", explain, { ...expanded, "aria-label": `How: ${label}` }, "tv-link"),
      ];
    });
    if (act && code === "no-pad-token") {
      actions.unshift(
        button("Compare the fixes", () => act({ type: "go", page: "fix_padding" }), {}, "tv-button.tv-primary"),
      );
    }
    const lesson = lessons?.[code];
    const learn = lesson && button("Learn why", () => act({ type: "go", page: "learn", lesson }), {}, "tv-link");
    const box = callout(severity, null, [el("b", {}, headline), " ", detail, " ", learn], actions, {
      "data-code": code,
    });
    box.firstChild.title = code;
    const side = ([name, text]) => el("div", {}, el("span.tv-quiet", {}, name), el("div.tv-block", {}, glyphs(text)));
    if (beside.length) box.append(el("div.tv-beside.tv-sides", {}, beside.map(side)));
    if (opened) box.append(el("div.tv-advice", {}, el("p", {}, opened.advice), opened.code && codeBlock(opened.code)));
    return box;
  });
}
