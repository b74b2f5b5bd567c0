// The fields that a line of the list editor can have.

/**
 * @typedef {object} Column
 * @property {string} key The case's key, which holds one value for each line.
 * @property {string} label
 * @property {string} placeholder
 * @property {(value: any, inputs: object, index: number) => string} show
 * @property {(text: string) => any} read
 * @property {string} [optional] Its name on the button that adds it, where a case can do without it.
 * @property {(inputs: object, index: number) => any} [first] Its value when it is added, if not empty.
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

const PYTHON_STRING = /"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'/g;
const asJson = (whole, single) =>
  single === undefined ? whole : `"${single.replace(/\\.|"/g, (each) => ({ '"': '\\"', "\\'": "'" })[each] ?? each)}"`;

/** A list of strings or whole numbers, as JSON or as Python prints it. */
export function jsonList(text) {
  try {
    const items = JSON.parse(text.replace(PYTHON_STRING, asJson).replace(/,\s*\]\s*$/, "]"));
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

export const WORDS = listColumn("words", "Words", 'Words with spaces between, or a list: ["New York", "!"]', /\s+/);
export const TAGS = {
  ...listColumn("tags", "Tags", "A name or a number for each word", /[\s,]+/),
  optional: "tags",
  first: ({ words }, index) => words[index].map(() => "O"),
};

// Spans count code points, and a field counts UTF-16 units.
const excerpt = (text, [start, end]) => Array.from(text).slice(start, end).join("");

export const ANSWERS = {
  ...plain("answer_spans", "Answer", "Type the answer, or select it in the second text"),
  optional: "answers",
  show: (answer, { pairs }, index) => (Array.isArray(answer) ? excerpt(pairs[index], answer) : (answer ?? "")),
  tie(inputs, index, [, context, field], typed) {
    const answers = () => inputs.answer_spans;
    // The selection that set the answer, and the answer before it.
    let chosen = null;
    // A double click is how people pick a word to edit, so it chooses an answer only where there is none yet.
    let keepsAnswer = false;
    context.addEventListener("mousedown", ({ detail }) => (keepsAnswer = detail > 1 && Boolean(field.value)));
    context.addEventListener("keydown", () => (keepsAnswer = false));
    context.addEventListener("select", () => {
      const { value, selectionStart: start, selectionEnd: end } = context;
      // Selecting everything is how people replace a text.
      if (keepsAnswer || start === end || end - start === value.length) return;
      const grows = chosen && (chosen.start === start || chosen.end === end);
      chosen = { start, end, before: grows ? chosen.before : [answers()[index], field.value] };
      inputs.pairs[index] = value;
      answers()[index] = [start, end].map((edge) => Array.from(value.slice(0, edge)).length);
      field.value = value.slice(start, end);
      typed();
    });
    let earlier = context.value;
    context.addEventListener("beforeinput", () => {
      // A selection that is typed over was not meant as the answer.
      if (chosen?.start === context.selectionStart && chosen.end === context.selectionEnd)
        [answers()[index], field.value] = chosen.before;
      chosen = null;
    });
    // A span moves with the text behind it. Failing that it becomes its text, which is then looked for.
    const follow = () => {
      const [answer, { value, selectionEnd }] = [answers()[index], context];
      const growth = Array.from(value).length - Array.from(earlier).length;
      earlier = value;
      if (!Array.isArray(answer) || !field.value) return;
      const moved = answer.map((edge) => edge + growth);
      const isBehindEdit = moved[0] >= Array.from(value.slice(0, selectionEnd)).length;
      const span = isBehindEdit ? moved : answer;
      answers()[index] = excerpt(value, span) === field.value ? span : field.value;
    };
    context.addEventListener("input", follow, { capture: true });
  },
};
