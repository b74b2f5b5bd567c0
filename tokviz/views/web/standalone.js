// The entry of an exported file or a notebook cell.
import { el, fill, heading } from "./dom.js";
import { inspectionView } from "./inspection-view.js";
import { reportView } from "./report-view.js";
import { Stage, freshState } from "./stage.js";

const { name, about, report, inspection } = JSON.parse(document.getElementById("data").textContent);
const stage = new Stage(freshState());
fill(document.getElementById("views"), el("header", {}, heading(name, about)), stage.node);
stage.show(report ? reportView : inspectionView, report ?? inspection);

// In a notebook, the frame grows to fit.
const frame = window.frameElement;
if (frame)
  new ResizeObserver(() => (frame.style.height = `${document.body.offsetHeight + 4}px`)).observe(document.body);
