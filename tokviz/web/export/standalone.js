// The entry of an exported file or a notebook cell.
import { el, fill, heading } from "../core/dom.js";
import { Stage, freshState } from "../core/stage.js";
import { inspectionView } from "../report/inspection-view.js";
import { reportView } from "../report/report-view.js";

/** @type {import("../protocol.js").Exported} */
const { name, about, report, inspection } = JSON.parse(document.getElementById("data")?.textContent ?? "");
const stage = new Stage({ state: freshState(), act: null });
fill(document.getElementById("views"), el("header", {}, heading(name, about)), stage.node);
if (report) stage.show(reportView, report);
else stage.show(inspectionView, inspection);

// In a notebook, the frame grows to fit.
const frame = /** @type {?HTMLElement} */ (window.frameElement);
if (frame)
  new ResizeObserver(() => (frame.style.height = `${document.body.offsetHeight + 4}px`)).observe(document.body);
