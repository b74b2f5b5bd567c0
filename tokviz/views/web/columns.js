// The fields that a line of the list editor can have.

/**
 * @typedef {object} Column
 * @property {string} key The case's key, which holds one value for each line.
 * @property {string} label
 * @property {string} placeholder
 * @property {(value: any, inputs: object, index: number) => string} show
 * @property {(text: string) => any} read
 * @property {string} [optional] Its name on the button that adds it, where a case can do without it.
 * @property {(inputs: object, index: number, areas: HTMLTextAreaElement[], typed: () => void) => void} [tie] Ties it
 *   to the line's other fields.
 */

/** @returns {Column} */
export const plain = (key, label, placeholder = label) => ({
  key,
  label,
  placeholder,
  show: (text) => text,
  read: (text) => text,
});

export function jsonList(text) {
  try {
    const items = JSON.parse(text);
    return Array.isArray(items) && items.every((item) => typeof item === "string" || Number.isInteger(item))
      ? items.map(String)
      : null;
  } catch {
    return null;
  }
}

/** A list, typed with a separator between its items or as JSON. */
function listColumn(key, label, placeholder, separator) {
  const read = (text) => jsonList(text) ?? text.split(separator).filter(Boolean);
  const show = (items) => {
    const joined = items.join(" ");
    return JSON.stringify(read(joined)) === JSON.stringify(items.map(String)) ? joined : JSON.stringify(items);
  };
  return { key, label, placeholder, read, show };
}

export const WORDS = listColumn(
  "words",
  "Words",
  'Words with spaces between, or a JSON list: ["New York", "!"]',
  /\s+/,
);
export const TAGS = { ...listColumn("tags", "Tags", "A name or a number for each word", /[\s,]+/), optional: "tags" };

// Spans count code points, and a field counts UTF-16 units.
const excerpt = (text, [start, end]) => Array.from(text).slice(start, end).join("");

export const ANSWERS = {
  ...plain("answer_spans", "Answer", "Type the answer, or select it in the second text"),
  optional: "answers",
  show: (answer, { pairs }, index) => (Array.isArray(answer) ? excerpt(pairs[index], answer) : (answer ?? "")),
  tie(inputs, index, [, context, field], typed) {
    const select = () => {
      const { value, selectionStart, selectionEnd } = context;
      // Selecting everything is how people replace a text.
      if (selectionStart === selectionEnd || selectionEnd - selectionStart === value.length) return;
      inputs.pairs[index] = value;
      inputs.answer_spans[index] = [selectionStart, selectionEnd].map((end) => Array.from(value.slice(0, end)).length);
      field.value = value.slice(selectionStart, selectionEnd);
      typed();
    };
    context.addEventListener("select", select);
    // An edit that moves the answer turns its span into its text, which is then found again.
    const follow = () => {
      const answer = inputs.answer_spans[index];
      if (Array.isArray(answer) && excerpt(context.value, answer) !== field.value)
        inputs.answer_spans[index] = field.value;
    };
    context.addEventListener("input", follow, { capture: true });
  },
};
