import { Stage } from "../../core/stage.js";
import { proofView } from "../../report/proof-view.js";
import { reportView } from "../../report/report-view.js";
import { padView } from "./pad-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").FixPaddingData>}
 */
export default function page(host) {
  const [fixes, proof] = [new Stage(host), new Stage(host)];
  return {
    body: [fixes.node, proof.node],
    show(data) {
      if (data?.report) fixes.show(reportView, data.report);
      else fixes.show(padView, data?.padding);
      proof.show(proofView, data?.proof);
    },
    isBusy: (data) => data.proof?.busy,
  };
}
