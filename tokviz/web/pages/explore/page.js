import { Stage } from "../../core/stage.js";
import { reportView } from "../../report/report-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").ExploreData>}
 */
export default function page(host) {
  const { state } = host;
  // The server makes only the views that are open.
  const stage = new Stage(Object.assign(host, { onChange: () => askForViews() }));
  let made = { tab: state.tab, attention: false };
  const askForViews = () => {
    const open = { tab: state.tab, attention: state.layout === "attention" };
    if (open.tab !== made.tab || open.attention !== made.attention) host.act?.({ type: "tab", ...(made = open) });
  };
  Object.assign(state, { length: null, dragging: null });
  return {
    body: [stage.node],
    show(data, serial) {
      const endsPreview = state.length != null && !state.dragging && !host.awaits?.("length");
      if (endsPreview) state.length = null;
      stage.show(
        reportView,
        data && { ...data.report, length: data.length, costs: data.costs, attention: data.attention },
        serial,
      );
      if (endsPreview) stage.redraw();
      if (data && !host.awaits?.("tab")) made = { tab: data.tab, attention: data.seesAttention };
      askForViews();
    },
    isBusy: (data) => data.attention?.busy,
  };
}
