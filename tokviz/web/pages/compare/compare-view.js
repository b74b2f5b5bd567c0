// Several checkpoints' splits, aligned on the original characters, and what other languages cost in each.
import { button, el, heading, range } from "../../core/dom.js";
import { callout, remarkView } from "../../report/findings-view.js";
import { spelled } from "../../core/glyphs.js";
import { factTable } from "../../report/inspection-view.js";

export const letter = (index) => el(`b.tv-letter.tv-series${index}`, {}, "ABCD"[index]);

export function compareView({ act }, { failures, names, tallies, texts, shortened, ids, costs }) {
  const problems = failures.map(([message, mayPass]) =>
    callout("error", "Problem", message, mayPass && button("Try again", () => act({ type: "retry" })), {
      "data-problem": "",
    }),
  );
  if (!names) return el("div.tv-findings", {}, problems);
  const columns = ["checkpoint", "tokens", "characters per token", "unknown", "decodes to the text", "algorithm"];
  const note =
    "an orange edge is a boundary that not all have" +
    (shortened ? " · only the start is aligned; the counts are of everything" : "");
  return [
    el("div.tv-findings", {}, problems),
    el(
      "section.tv-section.tv-tallies",
      {},
      factTable(
        "Counts",
        columns,
        tallies.map(([algorithm, ...counts], index) => [[[letter(index), names[index]], ...counts, algorithm], false]),
      ),
    ),
    el("section.tv-section", {}, heading("Splits", note), texts.map(alignedText)),
    el("div.tv-findings", {}, ids.map(remarkView)),
    el(
      "section.tv-section",
      {},
      heading(
        "What one paragraph costs",
        "tokens; hover a name for its text. The translations are a language model's.",
      ),
      chart(costs),
    ),
  ];
}

function alignedText({ text, segments, lines }) {
  const characters = Array.from(text);
  const labels = lines.map((_, index) => `\n${"ABCD"[index]}`).join("");
  const next = lines.map(() => 0);
  const stretches = segments.map(([start, end]) => {
    const place = (row, from, to) => `grid-area:${row}/${from - start + 1}/auto/${to - start + 1}`;
    const top = range(start, end).map((at) =>
      el(
        "span.tv-original",
        { style: place(1, at, at + 1), "data-from": at, "data-to": at + 1 },
        spelled(characters[at]),
      ),
    );
    const below = lines.map((groups, line) => {
      const own = [];
      while (groups[next[line]]?.[1] <= end) own.push(groups[next[line]++]);
      return own.map(([from, to, chips]) =>
        el(
          to < end ? "span.tv-chips.tv-odd-boundary" : "span.tv-chips",
          { style: place(line + 2, from, to), "data-from": from, "data-to": to },
          chips.map(([shown, look, isBytes]) => el(`span.tv-chip.${look}`, {}, isBytes ? shown : spelled(shown))),
        ),
      );
    });
    return el("div.tv-segment", { "data-labels": labels }, top, below);
  });
  const view = el(
    "div.tv-aligned",
    { tabindex: 0, role: "group", "aria-label": "Aligned splits. The arrow keys move along the characters." },
    stretches,
  );
  view.style.setProperty("--lines", lines.length + 1);
  let cursor = -1;
  const light = (from, to) => {
    for (const node of view.querySelectorAll("[data-from]"))
      node.classList.toggle("tv-shown", node.dataset.from < to && node.dataset.to > from);
  };
  view.addEventListener("pointerover", ({ target }) => {
    const { from, to } = target.closest("[data-from]")?.dataset ?? {};
    light(Number(from), Number(to));
  });
  for (const type of ["pointerleave", "blur"]) view.addEventListener(type, () => light(-1, -1));
  view.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    cursor = Math.max(0, Math.min(cursor + step, characters.length - 1));
    light(cursor, cursor + 1);
  });
  return view;
}

function chart(costs) {
  const most = Math.max(1, ...costs.flatMap(({ bars }) => bars.map(([tokens]) => tokens)));
  const bar = ([tokens, lost], index) =>
    el(
      "div.tv-cost",
      {},
      el("span.tv-quiet", {}, "ABCD"[index]),
      el(`span.tv-series${index}`, { style: `width:${(62 * tokens) / most}%` }),
      `${tokens}${lost ? `, with ${lost} of the text lost` : ""}`,
    );
  return el(
    "div.tv-chart",
    {},
    costs.map(({ name, text, bars }) =>
      el("div.tv-language", {}, el("span", { title: text }, name), el("div", {}, bars.map(bar))),
    ),
  );
}
