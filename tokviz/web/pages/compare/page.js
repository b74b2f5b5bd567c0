import { Stage } from "../../core/stage.js";
import { compareView } from "./compare-view.js";
import { diffView } from "./diff-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").CompareData>}
 */
export default function page(host) {
  const [stage, diffs] = [new Stage(host), new Stage(host)];
  return {
    body: [stage.node, diffs.node],
    show: (data, serial) => {
      stage.show(compareView, data && { ...data.comparison, failures: data.failures }, serial);
      diffs.show(diffView, data, JSON.stringify([data?.comparison?.names, data?.diff]));
    },
  };
}
