// The attention_mask alone, rows by positions, scaled so that the whole batch is in sight.
import { el, fill, floorIndex, number, pointIn, range } from "../../core/dom.js";
import { scroller } from "../../core/scrolling.js";
import { runLabel } from "../pictures/chips.js";
import { foldedColumns } from "./grid-columns.js";

const [RIGHT, TOP, FOLD] = [110, 20, 5];

export function maskView(context) {
  const { model, linker } = context;
  const { rows, width } = model;
  const margin = rows.at(-1).label.length * 7 + 20;
  const { starts, folded } = foldedColumns(model, new Set(), false);
  const [positions, units] = [[...starts, width], [0]];
  for (const column of starts.keys()) units.push(units[column] + (folded.has(column) ? FOLD : 1));
  const across = Math.min(30, Math.max(context.width - margin - RIGHT - 16, 60) / Math.max(units.at(-1), 1));
  const down = Math.max(5, Math.min(24, Math.floor(350 / rows.length)));
  const x = (position) => margin + between(positions, units, position) * across;
  const y = (row) => TOP + row * down;
  const labelEvery = Math.ceil(15 / down);
  const cursor = el("g");
  const nodes = rows.map(({ label, mask }, row) => [
    runRects(mask, x, y(row), down - 1),
    across >= 13 &&
      down >= 14 &&
      digits(
        mask,
        starts.filter((at, column) => at < mask.length && !folded.has(column)),
        x,
        across,
        y(row) + down / 2,
      ),
    Array.from(folded, ([column, { stop }]) => {
      const fold = starts[column] < mask.length && model.folds.of(model.cell(row, starts[column]));
      const [left, size, length] = [x(starts[column]), FOLD * across, stop - starts[column]];
      const text = size >= 140 ? runLabel(length) : size >= 7 * number(length).length + 4 && number(length);
      return (
        fold &&
        el(
          "g.tv-image-run",
          { "data-fold": fold.run },
          el("title", {}, runLabel(length)),
          el("rect", { x: left, y: y(row), width: size, height: down - 1 }),
          down >= 14 && el("text", { x: left + size / 2, y: y(row) + down / 2, "text-anchor": "middle" }, text),
        )
      );
    }),
    row % labelEvery === 0 && [
      el("text.tv-axis", { x: margin - 8, y: y(row) + down / 2, "text-anchor": "end" }, label),
      el(
        "text.tv-axis",
        { x: x(width) + 8, y: y(row) + down / 2 },
        `${number(mask.split("1").length - 1)} of ${number(mask.length)}`,
      ),
    ],
  ]);
  const picture = el(
    "svg.tv-picture",
    {
      width: x(width) + RIGHT,
      height: y(rows.length) + 6,
      role: "img",
      "aria-label": `attention_mask, ${model.shape}`,
    },
    ticks(starts.length, across * Math.min(1, String(starts.length).length / String(width).length))
      .map((column) => starts[column])
      .map((at) => el("text.tv-axis", { x: x(at + 0.5), y: TOP / 2, "text-anchor": "middle" }, String(at))),
    nodes,
    across >= 5 &&
      el("path.tv-rules", {
        d: starts
          .slice(1)
          .map((at) => `M${x(at)} ${TOP}V${y(rows.length)}`)
          .join(""),
      }),
    cursor,
  );
  const view = scroller("mask", context, picture);
  const mark = (key) => {
    const box = ([row, at]) => ({ x: x(at), y: y(row), width: Math.max(x(at + 1) - x(at), 2), height: down - 1 });
    fill(
      cursor,
      model.places(key).map((place) => el("rect.tv-cursor", { ...box(place), "data-k": key })),
    );
  };
  picture.addEventListener("pointermove", (event) => {
    const point = pointIn(picture, event);
    const [row, at] = [
      Math.floor((point.y - TOP) / down),
      Math.floor(between(units, positions, (point.x - margin) / across)),
    ];
    const key = at >= 0 && at < rows[row]?.ids.length ? model.cell(row, at).key : null;
    if (key && key !== linker.key) mark(key);
    linker.light(key, view);
  });
  linker.walk(view, "The attention mask", "rows");
  linker.follow(view, (key) => {
    mark(key);
    const [place] = model.places(key);
    if (place) view.reveal({ top: y(place[0]), height: down, headroom: TOP });
  });
  return view;
}

/** One rectangle for each run of equal digits. */
export function runRects(bits, x, y, height) {
  return Array.from(bits.matchAll(/1+|0+/g), ({ 0: run, index }) =>
    el(`rect.${run[0] === "1" ? "tv-on" : "tv-off"}`, {
      x: x(index),
      y,
      width: x(index + run.length) - x(index),
      height,
    }),
  );
}

export function between(from, to, value) {
  const at = Math.min(floorIndex(from, value), from.length - 2);
  return at < 0 ? value : to[at] + ((value - from[at]) / (from[at + 1] - from[at] || 1)) * (to[at + 1] - to[at]);
}

function digits(bits, places, x, across, y) {
  return places.map((at) =>
    el(`text.tv-bit${bits[at]}`, { x: x(at) + across / 2, y, "text-anchor": "middle" }, bits[at]),
  );
}

/** Positions to label, far enough apart to read. */
export function ticks(count, spacing) {
  const step = 2 ** Math.max(Math.ceil(Math.log2((String(count).length * 8 + 8) / spacing)), 0);
  return range(0, Math.ceil(count / step)).map((tick) => tick * step);
}
