// What a chat template made of each chat, with its own markers set apart from the messages.
import { el, fill, heading, number } from "../core/dom.js";
import { glyphs } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";

const MOST_CHARACTERS = 8000;

export function renderedSection(context) {
  const { model } = context;
  let budget = MOST_CHARACTERS;
  const chats = [];
  for (const [source, { contents, label }] of model.sources.entries()) {
    if (budget <= 0) break;
    const end = Math.min(model.letters(source).length, budget);
    let reached = 0;
    const upTo = (to) => glyphs(model.slice(source, reached, (reached = Math.max(reached, Math.min(to, end)))));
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
    budget -= end + 40;
  }
  const more =
    budget <= 0 && el("p.tv-quiet", {}, `Only the first ${number(MOST_CHARACTERS)} characters are shown here.`);
  const view = scroller("rendered", context, [chats, more]);
  view.tabIndex = 0;
  const section = context.keep("rendered", "section.tv-section.tv-rendered");
  return fill(section, heading("As the template writes it", "boxed: your messages"), view);
}
