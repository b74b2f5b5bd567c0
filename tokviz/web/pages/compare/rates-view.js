// What the checkpoints make of a data file.
import { button, el, heading } from "../../core/dom.js";
import { callout } from "../../report/findings-view.js";
import { factTable } from "../../report/inspection-view.js";
import { letter } from "./compare-view.js";

/**
 * @param {import("../../core/stage.js").Context} context
 * @param {import("../../protocol.js").CompareData} data
 */
export function ratesView({ act }, { comparison, rates }) {
  if (!rates || !comparison) return null;
  const { name, columns, column, by, busy, problem, table } = rates;
  /** @param {string} label @param {"column" | "by"} key @param {string} none */
  const menu = (label, key, none) => {
    const options = ["", ...columns].map((value) =>
      el("option", { value, selected: value === rates[key] ? "" : null }, value || none),
    );
    /** @param {Event} event */
    const onchange = ({ target }) =>
      act?.({ type: "columns", column, by, [key]: /** @type {HTMLSelectElement} */ (target).value });
    return el("label.tv-bar", {}, label, el("select.tv-field", { onchange, "data-name": key }, options));
  };
  const { names } = comparison;
  /** @type {[unknown[], boolean][] | undefined} */
  const rows = table?.rows.map(([group, cells], place) => {
    const entrant = place % names.length;
    return [[entrant ? "" : group, [letter(entrant), names[entrant].split("/").at(-1)], ...cells], false];
  });
  return el(
    "section.tv-section.tv-rates",
    {},
    heading("On your data", name),
    el(
      "div.tv-bar",
      {},
      columns.length > 1 && [menu("Texts", "column", "as suggested"), menu("Group by", "by", "nothing")],
      button("Close the file", () => act?.({ type: "close-data" })),
      busy && [el("progress", { "aria-label": busy }), el("span.tv-quiet", {}, `${busy}…`)],
    ),
    problem && callout("error", "Problem", problem),
    table && rows && factTable("Rates", [by, "checkpoint", ...table.columns], rows),
    table && el("p.tv-quiet", {}, table.note),
  );
}
