// What the data calls for, and what is wrong with it.
import { button, el, number } from "../../core/dom.js";
import { findingsView as callouts } from "../../report/findings-view.js";

/**
 * @import { Context } from "../../core/stage.js"
 * @import { SetFindingPayload, SurveyPayload } from "../../protocol.js"
 */

/**
 * It is green only when all rows are read and nothing is wrong.
 * @param {Context} _
 * @param {Pick<SurveyPayload, "recommendation" | "findings" | "learned" | "pictures" | "leftOut"> & {isEarly: boolean, showsFindings: boolean}} shown
 */
export function verdictView(_, { recommendation, findings, learned, pictures, leftOut, isEarly, showsFindings }) {
  const faults = findings.filter(({ severity }) => severity !== "note").length;
  const more = [
    pictures,
    learned,
    showsFindings && faults > 0 && `See the finding${findings.length > 1 ? "s" : ""} under the chart.`,
  ];
  return el(
    `div.tv-callout.${isEarly || findings.some(({ code }) => code.endsWith("-guessed")) || faults ? "tv-note" : "tv-good"}`,
    {},
    el(
      "span.tv-message",
      {},
      isEarly && "From the rows so far: ",
      el("b", {}, recommendation),
      " ",
      more.filter(Boolean).join(" "),
      leftOut && el("span.tv-left-out", {}, leftOut),
    ),
  );
}

/** @param {Context} context @param {SetFindingPayload[]} findings */
export function findingsView(context, findings) {
  const advised = findings.map((each) => ({
    ...each,
    fixes: each.fixes.filter(({ advice }) => advice).map((fix) => ({ ...fix, applies: false })),
  }));
  /** @type {HTMLElement[]} */
  const boxes = callouts({ ...context, lessons: {} }, advised);
  findings.forEach(({ code, rows }, place) => {
    /** @param {number} row */
    const opener = (row) =>
      button(
        `Open row ${number(row)}`,
        () => context.act?.({ type: "open-row", row }),
        { "data-name": code + row },
        "tv-link",
      );
    boxes[place].querySelector(".tv-actions")?.prepend(...rows.map(opener));
  });
  return el("div.tv-findings", {}, boxes);
}
