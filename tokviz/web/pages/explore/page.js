import { Stage } from "../../core/stage.js";
import { reportView } from "../../report/report-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").ExploreData>}
 */
export default function page(host) {
  // The server makes only the tab that is open.
  const stage = new Stage(Object.assign(host, { onChange: () => askForTab() }));
  let made = host.state.tab;
  const askForTab = () => {
    if (made !== host.state.tab) host.act?.({ type: "tab", tab: (made = host.state.tab) });
  };
  return {
    body: [stage.node],
    show(data, serial) {
      stage.show(reportView, data?.report, serial);
      made = data?.tab ?? made;
      askForTab();
    },
  };
}
