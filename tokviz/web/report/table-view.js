// The token table: where each real token comes from. The padding, the masks and the labels are the grid's to show.
import { el, fill, floorIndex, patch, range } from "../core/dom.js";
import { clipped, spelled } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";
import { imageChip } from "./pictures/chips.js";

const [LINE, SIGHT] = [26, 15];
// Browsers cap an element's height, so a longer table scrolls in proportion.
const TALLEST = 8e6;

export function tableView(context) {
  const { model, linker } = context;
  const { rows } = model;
  const stretches = rows
    .map(({ content }, row) => ({ row, start: content.indexOf("1"), stop: content.lastIndexOf("1") + 1 }))
    .filter(({ start }) => start >= 0)
    .flatMap(({ row, start, stop }) => {
      const folds = model.folds.inRow(row).filter((fold) => start <= fold.first && fold.stop <= stop);
      const edges = [start, ...folds.flatMap((fold) => [fold.first, fold.stop]), stop];
      return edges.slice(1).map((end, at) => ({ row, start: edges[at], stop: end, isFolded: at % 2 === 1 }));
    })
    .filter(({ start, stop }) => start < stop);
  const firstLines = [0];
  for (const { start, stop, isFolded } of stretches) firstLines.push(firstLines.at(-1) + (isFolded ? 1 : stop - start));
  const total = firstLines.pop();
  const varies = (read) => {
    const first = total && read(rows[stretches[0].row], stretches[0].start, stretches[0].row);
    return stretches.some(({ row, start, stop }) => {
      for (let at = start; at < stop; at++) if (read(rows[row], at, row) !== first) return true;
    });
  };
  const spelling = (id) => (model.raw ? (model.isBytes(id) ? model.pieces[id][1] : "") : spelled(model.pieces[id][0]));
  const respelled = (id) => (spelling(id) === model.name(id) ? "" : spelling(id));
  // A column is left out where all its cells are the same. A third entry says whether they can differ at all.
  const columns = [
    ["row", (row) => row.label, stretches.length > 1],
    ["position", (row, at) => at],
    ["token", null],
    ["id", (row, at) => row.ids[at]],
    [
      model.raw ? "bytes" : "raw",
      ({ ids }, at) => respelled(ids[at]),
      Object.keys(model.pieces).map(Number).some(respelled),
    ],
    ["offsets", (row, at) => model.offsets(row, at)?.join("–") ?? ""],
    ["source", (row, at, place) => spelled(model.excerpt(model.cell(place, at)).slice(0, 200))],
    ["word", (row, at) => row.words?.[at] ?? ""],
  ].filter(([name, read, can = true]) => !read || name === "id" || (can && varies(read)));
  const scale = Math.min(1, TALLEST / (total * LINE || 1));
  const body = context.keep("", "div.tv-table-body", { role: "rowgroup", style: `height:${total * LINE * scale}px` });
  const cell = (name, content) =>
    el(
      `span.tv-column-${name}${["source", "raw", "bytes"].includes(name) ? clipped(content) : ""}`,
      { role: "cell" },
      content,
    );

  function lineNode(line, top) {
    const index = floorIndex(firstLines, line);
    const { row, start, stop, isFolded } = stretches[index];
    const attributes = { role: "row", style: `top:${top}px` };
    const at = start + line - firstLines[index];
    const token = model.cell(row, at);
    const chip = isFolded
      ? imageChip(model.folds.of(token), stop - start, token, `table ${row}`, "tv-cell")
      : el(`span.tv-cell.${token.look}${clipped(model.name(token.id))}`, { "data-k": token.key }, model.name(token.id));
    const shown = (read) => {
      const [first, last] = [at, isFolded ? stop - 1 : at].map((each) => String(read(rows[row], each, row)));
      return first === last ? first : `${first.split("–")[0]}–${last.split("–").at(-1)}`;
    };
    const cells = columns.map(([name, read]) => cell(name, read ? shown(read) : chip));
    return el("div.tv-record", { ...attributes, "data-k": token.key }, cells);
  }

  function draw(left, top) {
    const reach = total * LINE * scale - (SIGHT - 3) * LINE;
    const exact = scale < 1 ? Math.min(top / reach, 1) * (total - SIGHT + 3) : top / LINE;
    const first = Math.floor(exact);
    patch(
      body,
      range(first, Math.min(first + SIGHT, total)).map((line) => lineNode(line, top + (line - exact) * LINE)),
    );
    linker.paint();
  }

  const header = columns.map(([name]) => el(`span.tv-column-${name}`, { role: "columnheader" }, name));
  const table = fill(
    context.keep("", "div.tv-table", {
      role: "table",
      "aria-label": "Token table",
      style: `--row-width:${rows.at(-1).label.length + 3}ch`,
    }),
    el("div.tv-record.tv-header", { role: "row" }, header),
    body,
  );
  const view = scroller("table", context, table, draw);
  linker.walk(view, "The token table", "rows", true);
  linker.follow(view, (key) => {
    const [place] = model.places(key);
    const index = stretches.findIndex(
      ({ row, start, stop }) => row === place?.[0] && start <= place[1] && place[1] < stop,
    );
    if (index < 0) return;
    const line = firstLines[index] + (stretches[index].isFolded ? 0 : place[1] - stretches[index].start);
    // The foot of the table is often below the screen, so the line is kept in its upper part.
    view.reveal({
      top: (line * scale + 1) * LINE,
      height: Math.max(view.clientHeight - 4 * LINE, LINE),
      headroom: LINE,
    });
  });
  return view;
}
