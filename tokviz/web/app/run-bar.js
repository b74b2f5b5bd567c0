// Steps through the calls of a recording.
import { button, el, number } from "../core/dom.js";

/**
 * @param {import("../core/stage.js").Context} context
 * @param {import("../protocol.js").RunPayload} run
 */
export function runBar({ act, keep }, { calls, at, isChanged, error, remarks, lines }) {
  /** @param {number | "previous" | "next"} to */
  const go = (to) => act?.({ type: "call", to });
  const options = calls.map((title, place) => el("option", { selected: place === at }, title));
  const jump = el(
    "select.tv-field",
    {
      "aria-label": "Recorded call",
      "data-name": "Recorded call",
      title: calls[at],
      onchange: (/** @type {{target: HTMLSelectElement}} */ { target }) => go(target.selectedIndex),
    },
    options,
  );
  // A button that is disabled outright would drop the focus at either end.
  const previous = button("Previous", () => go("previous"), { "aria-disabled": String(at === 0) });
  const next = button("Next", () => go("next"), { "aria-disabled": String(at === calls.length - 1) });
  const position = el("span.tv-quiet", {}, `${number(at + 1)} of ${number(calls.length)}, worst first`);
  const said = isChanged
    ? ["The case below is no longer as recorded. ", button("Show the recorded call", () => go(at), {}, "tv-link")]
    : [error && [el("b", {}, "It raised "), el("code", {}, error), ". "], remarks.join(" ")];
  const about = keep("run", "details");
  about.replaceChildren(el("summary", {}, "About this run"), ...lines.map((line) => el("p", {}, line)));
  return [el("div.tv-bar", {}, jump, previous, next, position), el("p", { role: "status" }, said), about];
}
