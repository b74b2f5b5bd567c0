// The first rows of the data, beside how they were read. Each choice can be changed.
import { button, el, heading } from "../../core/dom.js";
import { factTable } from "../../report/inspection-view.js";

const SEPARATORS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe" };

function select(label, options, chosen, choose) {
  const entries = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const node = el(
    "select.tv-field",
    { "data-name": label, onchange: () => choose(entries[node.selectedIndex][0]) },
    entries.map(([value, text]) => el("option", { selected: value === chosen }, text)),
  );
  return el("label.tv-setting", {}, label, node);
}

export function sourceView({ act }, { name, reading, source, encodings, headerLine, isTooLarge }) {
  const set = (changes) => act({ type: "read-as", changes });
  const title = heading(
    name || "A generated sample",
    name ? (source?.about ?? "") : "made-up reviews, until you give your own data above",
    name && button("Back to the sample", () => act({ type: "use-sample" }), {}, "tv-link"),
  );
  const reshape = (shape) => set({ shape, column: null, pair: null, answer: null });
  const shapes = source && [...(reading.shape || !source.shape ? [[null, "detect"]] : []), ...source.shapes];
  const controls = [
    source && select("shape", shapes, source.shape ?? reading.shape, reshape),
    source &&
      (source.shape && source.shape !== "plain" ? el("span", {}, source.says) : columnControls(source, reading, set)),
    !isTooLarge && formatControls(source, reading, set, encodings, headerLine),
  ];
  const used = (cell, at) =>
    source.used.includes(source.head[at]) && at ? el("bdi.tv-used", {}, cell) : el("bdi", {}, cell);
  return el(
    "section.tv-section.tv-first-rows",
    {},
    title,
    el("div.tv-bar", {}, controls),
    source &&
      factTable(
        "The first rows",
        source.head,
        source.rows.map((cells) => [cells.map(used), false]),
      ),
  );
}

function columnControls({ columns, used, kind }, { pair, answer }, set) {
  const second = pair ?? answer;
  const role = answer ? "answer" : "pair";
  const setSecond = (key, name) => set({ column: used[0] ?? null, pair: null, answer: null, [key]: name });
  const isChats = kind === "chats" && !second;
  return [
    select(
      isChats ? "column of chats" : "column",
      used.length ? columns : [[null, "choose"], ...columns],
      used[0] ?? null,
      (column) => set({ column }),
    ),
    columns.length > 1 &&
      select("second column", [[null, "none"], ...columns], second, (name) => setSecond(role, name)),
    second &&
      select(
        "as",
        [
          ["pair", "a pair"],
          ["answer", "a chat's answer"],
        ],
        role,
        (key) => setSecond(key, second),
      ),
  ];
}

/** Where the file could not be read there is no `source`, and these are the way out. */
function formatControls(source, reading, set, encodings, typedLine) {
  const anew = (changes) => set({ column: null, pair: null, answer: null, ...changes });
  const { encoding, separator, header_line: headerLine } = source ?? reading;
  const withOwn = (key, value, options) =>
    [[null, "detect"], ...options].filter(([each]) => each !== null || value == null || reading[key] != null);
  const line = el("input.tv-field", {
    inputmode: "numeric",
    value: typedLine || headerLine,
    title: "0 for a file without a header; empty to detect it.",
    "data-name": "header line",
    onchange: () => anew({ header_line: line.value }),
  });
  const detected = [null, encoding && !reading.encoding ? `${encoding} (detected)` : "detect"];
  return [
    source?.sheets.length > 1 &&
      select("sheet", [[null, "all that fit"], ...source.sheets], reading.sheet, (sheet) =>
        anew({ sheet, header_line: null }),
      ),
    (!source || encoding || reading.encoding) &&
      select("encoding", [detected, ...encodings], reading.encoding, (value) => anew({ encoding: value })),
    (!source || source.isDelimited) &&
      select("separator", withOwn("separator", separator, Object.entries(SEPARATORS)), separator, (value) =>
        anew({ separator: value }),
      ),
    (!source || headerLine != null) && el("label.tv-setting", {}, "header line", line),
  ];
}
