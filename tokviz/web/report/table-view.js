// The token table: one line for each cell of the batch.
import { el, fill, floorIndex, number, patch, range } from "../core/dom.js";
import { clipped, spelled } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";

const [LINE, SIGHT, FOLD_FROM] = [26, 15, 12];
// Browsers cap an element's height, so a longer table scrolls in proportion.
const TALLEST = 8e6;

export function tableView(context) {
  const { model, linker } = context;
  const { rows } = model;
  const columns = [
    rows.length > 1 && ["row", (row) => row.label],
    ["position", (row, at) => at],
    ["token", null],
    ["id", (row, at) => row.ids[at]],
    ["offsets", (row, at) => (row.offsets ? `${row.offsets[2 * at]}–${row.offsets[2 * at + 1]}` : "none")],
    ["source", (row, at, token) => spelled(model.excerpt(token).slice(0, 200))],
    ["mask", (row, at) => row.mask[at]],
    ["special", (row, at) => row.special[at]],
    ["word", (row, at) => row.words?.[at] ?? ""],
    rows[0].labels && ["label", (row, at) => row.labels[at] ?? "none"],
  ].filter(Boolean);
  const stretches = rows.flatMap(foldedStretches);
  const firstLines = [0];
  for (const { start, stop, folded } of stretches) firstLines.push(firstLines.at(-1) + (folded ? 1 : stop - start));
  const total = firstLines.pop();
  const scale = Math.min(1, TALLEST / (total * LINE || 1));
  const body = context.keep("", "div.tv-table-body", { role: "rowgroup", style: `height:${total * LINE * scale}px` });
  const cell = (name, content) =>
    el(`span.tv-column-${name}${name === "source" ? clipped(content) : ""}`, { role: "cell" }, content);

  function lineNode(line, top) {
    const index = floorIndex(firstLines, line);
    const { row, start, stop, folded } = stretches[index];
    const attributes = { role: "row", style: `top:${top}px` };
    if (folded) return el("div.tv-record", attributes, cell("fold", `… ${number(stop - start)} more of padding`));
    const at = start + line - firstLines[index];
    const token = model.cell(row, at);
    const chip = el(
      `span.tv-cell.${token.look}${clipped(model.name(token.id))}`,
      { "data-k": token.key },
      model.name(token.id),
    );
    const cells = columns.map(([name, read]) => cell(name, read ? String(read(rows[row], at, token)) : chip));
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
    const line = firstLines[index] + (stretches[index].folded ? 0 : place[1] - stretches[index].start);
    // The foot of the table is often below the screen, so the line is kept in its upper part.
    view.reveal({
      top: (line * scale + 1) * LINE,
      height: Math.max(view.clientHeight - 4 * LINE, LINE),
      headroom: LINE,
    });
  });
  return view;
}

/** A row in stretches of positions, with the middle of a long run of padding folded. */
function foldedStretches({ mask }, row) {
  return Array.from(mask.matchAll(/1+|0+/g)).flatMap(({ 0: run, index: start }) => {
    const stop = start + run.length;
    if (run[0] === "1" || run.length < FOLD_FROM) return [{ row, start, stop }];
    return [
      { row, start, stop: start + 2 },
      { row, start: start + 2, stop: stop - 1, folded: true },
      { row, start: stop - 1, stop },
    ];
  });
}
