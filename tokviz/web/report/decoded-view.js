// What `decode` gives back, beside what went in.
import { el, number, toggle } from "../core/dom.js";
import { foldedDecoding } from "./pictures/chips.js";

export function decodedView({ state, change }, { rows, more, cleansUp, imageToken }) {
  const clean = state.cleanUp ?? cleansUp;
  const variant = (row, cleaned) => row.variants[`${Number(state.skipSpecial)}${Number(cleaned)}`];
  const line = (name, stretches, tag, row) => [
    el("span.tv-quiet", {}, name),
    el(
      "div.tv-block",
      { dir: "auto" },
      stretches.map(([text, differs], at) => {
        const nodes = foldedDecoding(text, imageToken, state.opened, `${name} ${row} ${at}`);
        return differs ? el(tag, {}, nodes) : nodes;
      }),
    ),
  ];
  const comparisons = rows.map((row, place) => {
    const [input, decoded] = variant(row, clean);
    const same = ![...input, ...decoded].some(([, differs]) => differs);
    const verdict =
      (same ? "the same as the input" : "differs from the input") + (row.shortened ? " (its start only)" : "");
    return el(
      "div.tv-comparison",
      {},
      el("b", {}, row.label),
      el("span.tv-quiet", {}, verdict),
      !same && line("input", input, "del", place),
      line("decoded", decoded, "ins", place),
    );
  });
  const idle = rows.every((row) => JSON.stringify(variant(row, true)) === JSON.stringify(variant(row, false)));
  return el(
    "div",
    {},
    el(
      "div.tv-bar",
      {},
      toggle(
        "skip_special_tokens",
        state.skipSpecial,
        (skipSpecial) => change({ skipSpecial }),
        "Leave out special tokens and padding.",
      ),
      toggle(
        "clean_up_tokenization_spaces",
        clean,
        (cleanUp) => change({ cleanUp }),
        "Remove spaces before punctuation.",
      ),
      idle && el("span.tv-quiet", {}, "Cleaning up changes nothing in these rows."),
    ),
    comparisons,
    more > 0 && el("p.tv-quiet", {}, `${number(more)} more rows are not shown.`),
  );
}
