import { DatasetView } from "./dataset-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").DatasetData>}
 */
export default function page(host) {
  const view = new DatasetView(host.state, host.act);
  return { body: [view.node], show: (data) => view.update(data), isBusy: (data) => data.busy };
}
