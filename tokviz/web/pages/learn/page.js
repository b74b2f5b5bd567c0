import { Stage } from "../../core/stage.js";
import { proofView } from "../../report/proof-view.js";
import { leadView, lessonView } from "./lesson-view.js";

/**
 * @param {import("../../core/stage.js").Host} host
 * @returns {import("../../app/app.js").PageView<import("../../protocol.js").LearnData>}
 */
export default function page(host) {
  const [lead, question, proof] = [new Stage(host), new Stage(host), new Stage(host)];
  return {
    lead: lead.node,
    body: [question.node, proof.node],
    show(data) {
      lead.show(leadView, data?.lead);
      // The question fills the room that the proof leaves.
      proof.show(proofView, data?.proof);
      question.show(lessonView, data && { ...data.lesson, number: data.lead.number });
    },
    isBusy: (data) => data.proof?.busy ?? data.lesson.attention?.busy,
  };
}
