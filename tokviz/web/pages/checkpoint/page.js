import { Stage } from "../../core/stage.js";
import { inspectionView } from "../../report/inspection-view.js";
import { FolderScan, VocabularyBrowser } from "./browsing.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").CheckpointData>}
 */
export default function page(host) {
  const [stage, vocabulary, scan] = [new Stage(host), new VocabularyBrowser(host.act), new FolderScan(host.act)];
  return {
    body: [stage.node],
    after: [vocabulary.node, scan.node],
    show(data) {
      stage.show(inspectionView, data?.inspection);
      vocabulary.update(data?.vocabulary);
      scan.update(data?.scan);
    },
    isBusy: (data) => data.scan.busy,
  };
}
