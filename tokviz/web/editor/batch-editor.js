// One field for a batch that was made elsewhere. The server reads it.
import { el } from "../core/dom.js";
import { textField } from "../core/fields.js";
import { templateFields } from "./template-fields.js";

const HINT =
  "Paste what print(batch) gives: {'input_ids': tensor([[101, 7592, 102]]), …}, JSON, just the ids, or a traceback";

/** @param {import("./editor.js").Editing} desk */
export function batchEditor(desk) {
  const { inputs, typed } = desk;
  const fields = () =>
    Object.entries(inputs.batch).map(([name, value]) => `${JSON.stringify(name)}: ${JSON.stringify(value)}`);
  const text = typeof inputs.batch === "string" ? inputs.batch : `{${fields().join(",\n ")}}`;
  const area = textField("The batch", text, (value) => ((inputs.batch = value), typed()), HINT);
  area.classList.add("tv-source");
  return { body: [el("div.tv-input", {}, area), templateFields(desk)], tools: [] };
}
