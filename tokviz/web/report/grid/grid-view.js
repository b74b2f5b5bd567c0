// The batch as a grid: for each row, its tokens and the fields under them.
import { el, floorIndex, number, patch, range } from "../../core/dom.js";
import { clipped, spelled } from "../../core/glyphs.js";
import { columnEdges, foldedColumns } from "./grid-columns.js";
import { IGNORED } from "../model.js";
import { cutLine, followCutLine } from "../length/controls.js";
import { imageChip } from "../pictures/chips.js";
import { scroller } from "../../core/scrolling.js";

const [LINE, RULER, GAP, SIGHT] = [24, 18, 7, 420];

/** For each line of the grid, the text and the look of a cell. */
const FIELDS = {
  tokens: (model, row, at, token) => [model.name(token.id), token.look],
  coloured_ids: (model, row, at, token) => [token.id, token.look],
  input_ids: (model, row, at, token) => [token.id, "tv-plain"],
  offsets: (model, row, at) => [model.offsets(row, at).join("–"), "tv-plain"],
  attention_mask: (model, row, at) => [row.mask[at], row.mask[at] === "1" ? "tv-on" : "tv-off"],
  token_type_ids: (model, row, at) => [row.types[at], row.types[at] ? "tv-flag" : "tv-plain"],
  special_tokens_mask: (model, row, at) => [row.special[at], row.special[at] === "1" ? "tv-flag" : "tv-plain"],
  sequence_ids: (model, row, at) => [row.sequences[at] ?? "None", row.sequences[at] ? "tv-flag" : "tv-plain"],
  word_ids: (model, row, at) => [row.words[at] ?? "None", row.words[at] % 2 ? "tv-flag" : "tv-plain"],
  position_ids: (model, row, at) => [
    row.positions[at],
    row.starts.includes(at) ? "tv-flag.tv-sample-start" : "tv-plain",
  ],
  labels: (model, row, at) => [row.labels[at] ?? "none", row.labels[at] === IGNORED ? "tv-off" : "tv-plain"],
  tag: ({ tagNames }, { labels }, at) =>
    labels[at] in tagNames ? [spelled(tagNames[labels[at]]), "tv-flag"] : ["", "tv-plain"],
  answer: (model, { answer: [first, last] }, at) => {
    const name = at === first ? (at === last ? "both" : "start") : at === last ? "end" : "";
    return [name, first <= at && at <= last ? "tv-mark-kept" : "tv-plain"];
  },
  decoder_input_ids: (model, row, at) => [row.fed[at], "tv-plain"],
  "decoder reads": (model, row, at) => [model.name(row.fed[at]), "tv-off"],
};

/**
 * @param {string[]} fields The lines to draw for each row.
 * @param {{cells: number[][], field: string, look: string}[]} marks Cells to single out.
 * @param {number} [opensAt] A position to have in sight until the reader scrolls.
 */
export function gridView(context, fields, marks = [], name = "grid", opensAt = 0) {
  const { model, linker, state } = context;
  const showsTokens = fields.includes("tokens");
  const hasBytes =
    showsTokens &&
    Object.keys(model.pieces).some((id) => model.isBytes(id)) &&
    model.sources.some(({ ids, spans }) => spans && ids.some((id) => model.isBytes(id)));
  const lines = hasBytes ? ["characters", ...fields] : fields;
  const labelWidth =
    Math.max(...lines.map((field) => (field in LABELLED ? 0 : field.length)), model.rows.at(-1).label.length) * 7.3 +
    14;
  const columns = foldedColumns(model, state.unfolded, state.dragging?.folds !== false);
  const { starts, folded } = columns;
  const edges = columnEdges(model, columns, showsTokens, labelWidth);
  const pitch = lines.length * LINE + (lines.length > 1 ? GAP : 0);
  const cut = name === "grid" && context.length && cutLine(context, edges, starts, model.width);
  const sheet = context.keep(name, "div.tv-sheet", {
    style: `width:${Math.max(edges.at(-1), cut ? cut.left + 10 : 0)}px;height:${RULER + model.rows.length * pitch}px`,
  });
  const box = (first, stop = first + 1) => `left:${edges[first]}px;width:${edges[stop] - edges[first] - 2}px`;

  function cellNode(rowNumber, field, column, rowMarks) {
    const row = model.rows[rowNumber];
    const start = starts[column];
    const { stop = start + 1, holds } = folded.get(column) ?? {};
    if (holds && holds !== "image") {
      const onclick = () => context.change({ unfolded: new Set([...state.unfolded, start]) });
      if (field !== fields[0]) return el("span.tv-cell.tv-plain", { style: box(column) }, "…");
      const title = `Show these ${number(stop - start)} positions`;
      return el(
        "button.tv-cell.tv-fold",
        { style: box(column), onclick, title, "data-name": `${name} fold ${rowNumber} ${start}` },
        `${number(stop - start)} ${holds}`,
      );
    }
    const token = model.cell(rowNumber, start);
    const [value, look] = FIELDS[field](model, row, start, token);
    const text = holds && FIELDS[field](model, row, stop - 1, token)[0] !== value ? "…" : value;
    const mark = rowMarks.find((each) => each.field === field && each.cells.some(([, a, b]) => a < stop && start < b));
    const attributes = { style: box(column), "data-k": token.key, "data-field": field };
    if (holds && field === fields[0]) {
      const fold = model.folds.of(token);
      if (!fold) return el(`span.tv-cell.${look}`, attributes, `${number(stop - start)} padding`);
      return imageChip(fold, stop - start, token, `${name} ${rowNumber}`, `tv-cell.${mark?.look ?? look}`, attributes);
    }
    return el(`span.tv-cell.${look}${clipped(text)}${mark ? `.${mark.look}` : ""}`, attributes, String(text));
  }

  /** Over tokens that are parts of characters: the characters that they make together. */
  function characterNodes(rowNumber, shown) {
    const groups = [];
    for (const column of shown) {
      const token = folded.has(column) ? null : model.cell(rowNumber, starts[column]);
      if (token?.source == null || !model.isBytes(token.id)) continue;
      const [start, end] = model.span(token.source, token.index);
      const open = groups.at(-1);
      if (open?.stop === column && open.source === token.source && start < open.end)
        Object.assign(open, { stop: column + 1, end });
      else groups.push({ first: column, stop: column + 1, source: token.source, start, end });
    }
    return groups.map(({ first, stop, source, start, end }) =>
      el("span.tv-cell.tv-brace", { style: box(first, stop) }, spelled(model.slice(source, start, end))),
    );
  }

  function draw(left, top) {
    const shown = range(
      floorIndex(edges, left),
      Math.min(floorIndex(edges, left + context.width + 80) + 1, starts.length),
    );
    const rows = range(
      Math.max(Math.floor(top / pitch) - 1, 0),
      Math.min(Math.ceil((top + SIGHT) / pitch), model.rows.length),
    );
    const ruler = shown.map((column) =>
      el(
        "span.tv-cell",
        { style: box(column) },
        folded.get(column)?.holds === "image"
          ? `${starts[column]}–${folded.get(column).stop - 1}`
          : folded.has(column)
            ? ""
            : String(starts[column]),
      ),
    );
    const label = (text) => el("span.tv-label", { style: `width:${labelWidth}px` }, text);
    const body = rows.map((rowNumber) => {
      const row = model.rows[rowNumber];
      const inRow = shown.filter((column) => starts[column] < row.ids.length);
      const rowMarks = marks.map((mark) => ({ ...mark, cells: mark.cells.filter(([each]) => each === rowNumber) }));
      return lines.map((field, line) =>
        el(
          "div.tv-line",
          { style: `top:${RULER + rowNumber * pitch + line * LINE}px` },
          label(field === "characters" ? "" : field in LABELLED ? row.label : field),
          field === "characters"
            ? characterNodes(rowNumber, inRow)
            : inRow.map((column) => cellNode(rowNumber, field, column, rowMarks)),
        ),
      );
    });
    patch(
      sheet,
      el("div.tv-line.tv-ruler", { "aria-hidden": "true" }, label("position"), ruler),
      body,
      cut && cut.node.cloneNode(),
    );
    linker.paint();
  }

  const wanted = floorIndex(starts, opensAt);
  const isInSight = edges[Math.min(wanted + 2, starts.length)] < context.width - 40;
  const view = scroller(name, context, sheet, draw, isInSight ? 0 : edges[Math.max(wanted - 2, 0)] - labelWidth);
  view.classList.add("tv-grid");
  if (name === "grid" && context.length) followCutLine(context, view, edges, starts, model.width);
  linker.walk(view, "The batch grid", "rows");
  linker.follow(view, (key) => {
    const [place] = model.places(key);
    if (!place) return;
    const column = floorIndex(starts, place[1]);
    const across = { left: edges[column], width: edges[column + 1] - edges[column], margin: labelWidth };
    view.reveal({ ...across, top: RULER + place[0] * pitch, height: pitch, headroom: RULER });
  });
  return view;
}

/** The lines that carry the row's name rather than their own. */
const LABELLED = { tokens: true, coloured_ids: true };
