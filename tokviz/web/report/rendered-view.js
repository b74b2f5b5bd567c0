// What a chat template made of each chat, with its own markers set apart from the messages.
import { el, fill, heading, number } from "../core/dom.js";
import { scroller } from "../core/scrolling.js";
import { foldedText } from "./pictures/chips.js";

const MOST_CHARACTERS = 8000;

export function renderedSection(context) {
  const { model } = context;
  let budget = MOST_CHARACTERS;
  const chats = [];
  for (const [source, { contents, label }] of model.sources.entries()) {
    if (budget <= 0) break;
    const end = Math.min(model.letters(source).length, model.folds.reach(source, budget));
    let reached = 0;
    const upTo = (to) =>
      foldedText(model, source, reached, (reached = Math.max(reached, Math.min(to, end))), "rendered");
    const nodes = contents
      .filter(([start]) => start < end)
      .map(([start, stop, role]) => [
        el("span.tv-template-text", {}, upTo(start)),
        el("mark.tv-content", { title: role }, upTo(stop)),
      ]);
    const block = el("div.tv-block", {}, nodes, el("span.tv-template-text", {}, upTo(end)));
    chats.push(
      el("div.tv-text", {}, el("span.tv-number", {}, label.split(" ").at(-1)), el("div.tv-blocks", {}, block)),
    );
    budget -= end + 40 - (model.folds.reach(source, budget) - budget);
  }
  const more =
    budget <= 0 && el("p.tv-quiet", {}, `Only the first ${number(MOST_CHARACTERS)} characters are shown here.`);
  const view = scroller("rendered", context, [chats, more]);
  view.tabIndex = 0;
  const section = context.keep("rendered", "section.tv-section.tv-rendered");
  return fill(section, heading("As the template writes it", "boxed: your messages"), view);
}
