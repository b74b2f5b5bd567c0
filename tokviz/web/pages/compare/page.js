import { Stage } from "../../core/stage.js";
import { compareView } from "./compare-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").CompareData>}
 */
export default function page(host) {
  const stage = new Stage(host);
  return {
    body: [stage.node],
    show: (data, serial) => stage.show(compareView, data && { ...data.comparison, failures: data.failures }, serial),
  };
}
