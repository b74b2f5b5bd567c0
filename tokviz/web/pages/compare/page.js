import { Stage } from "../../core/stage.js";
import { limitUploads } from "../dataset/upload-limit.js";
import { compareView } from "./compare-view.js";
import { diffView } from "./diff-view.js";
import { ratesView } from "./rates-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").CompareData>}
 */
export default function page(host) {
  const [rates, stage, diffs] = [new Stage(host), new Stage(host), new Stage(host)];
  return {
    body: [rates.node, stage.node, diffs.node],
    show: (data, serial) => {
      if (data) limitUploads(stage.node, data.mostUploadBytes, (names) => host.act?.({ type: "too-large", names }));
      rates.show(ratesView, data, JSON.stringify([data?.comparison?.names, data?.rates]));
      stage.show(compareView, data && { ...data.comparison, failures: data.failures }, serial);
      diffs.show(diffView, data, JSON.stringify([data?.comparison?.names, data?.diff]));
    },
    isBusy: (data) => data.rates?.busy ?? data.diff?.busy ?? null,
  };
}
