// Who sees whom: for one row, the positions that each position may attend to, and its position_ids.
import { el, fill, pointIn, range } from "../../core/dom.js";
import { runRects, ticks } from "./mask-view.js";

const [SIDE, MOST_LINES, MOST_IDS] = [400, 400, 26];

export function attentionView(context, showsPositions = true) {
  const { model, linker, state, change } = context;
  const number = Math.min(state.attentionRow, model.rows.length - 1);
  const row = model.rows[number];
  const size = row.ids.length;
  const mask = model.returnsMask ? row.mask : "1".repeat(size);
  const causal = model.kind === "decoder";
  const named = size <= 30;
  const [left, top] = named ? [110, 70] : [44, 20];
  const cell = Math.min(24, Math.min(SIDE, Math.max(context.width - left - 60, 120)) / Math.max(size, 1));
  const x = (at) => left + at * cell;
  const y = (at) => top + at * cell;
  // A row too long for a pixel a position is drawn in bands.
  const band = Math.ceil(size / MOST_LINES);
  const lines = range(0, Math.ceil(size / band)).map((line) => {
    const from = line * band;
    const seen = causal ? mask.slice(0, from + 1).padEnd(size, "0") : mask;
    return el(
      mask[from] === "1" ? "g" : "g.tv-ignored",
      {},
      runRects(seen, x, y(from), band * cell + (cell < 5 ? 0.5 : 0)),
    );
  });
  const name = (at) => (named ? Array.from(model.name(row.ids[at])).slice(0, 13).join("") : String(at));
  const labels = (named ? range(0, size) : ticks(size, cell)).map((at) => [
    el("text.tv-axis", { x: left - 6, y: y(at + 0.5), "text-anchor": "end" }, name(at)),
    el(
      "text.tv-axis",
      named ? { transform: `translate(${x(at + 0.5)} ${top - 8}) rotate(-45)` } : { x: x(at), y: top / 2 },
      name(at),
    ),
  ]);
  const rules = range(1, cell >= 5 ? size : 0).map((at) => `M${x(at)} ${top}V${y(size)}M${left} ${y(at)}H${x(size)}`);
  const cursor = el("g");
  const description = causal
    ? "A decoder's token sees itself and the tokens before it, except for padding."
    : `${model.kind === "encoder" ? "An encoder's token" : "In the encoder, a token"} sees every column except padding.`;
  const picture = el(
    "svg.tv-picture",
    { width: x(size) + 56, height: y(size) + 6, role: "img", "aria-label": description },
    lines,
    labels,
    el("path.tv-rules", { d: rules.join("") }),
    cursor,
  );
  const view = el("div", { "data-view": "attention", "data-name": "attention" }, picture);
  const mark = (key) => {
    const own = model.places(key).filter(([each]) => each === number);
    fill(
      cursor,
      own.map(([, at]) =>
        el("rect.tv-cursor", { x: left, y: y(at), width: size * cell, height: Math.max(cell, 2), "data-k": key }),
      ),
    );
  };
  picture.addEventListener("pointermove", (event) => {
    const at = Math.floor((pointIn(picture, event).y - top) / cell);
    const key = at >= 0 && at < size ? model.cell(number, at).key : null;
    if (key && key !== linker.key) mark(key);
    linker.light(key, view);
  });
  linker.walk(view, "Who sees whom", "rows", true, number);
  linker.follow(view, mark);
  const picker = el(
    "select.tv-button",
    {
      "aria-label": "Row",
      "data-name": "attention row",
      onchange: () => change({ attentionRow: picker.selectedIndex }),
    },
    model.rows.map(({ label }, each) => el("option", { selected: each === number }, label)),
  );
  const reading =
    "Read across: a filled cell means that the token on the left sees the one above. Faded lines are padding, whose output is ignored.";
  const aside = el(
    "div.tv-aside",
    {},
    model.rows.length > 1 && picker,
    el("p", {}, description),
    el("p.tv-quiet", {}, reading),
    showsPositions && positionIds(model, mask, row),
  );
  return el("div.tv-attention", {}, view, aside);
}

/** The position of each token as the model counts it, and as it would be without the padding. */
export function positionIds({ positions }, mask, row) {
  const first = Math.max(mask.indexOf("1"), 0);
  const start = Math.max(first - MOST_IDS / 2, 0);
  const shown = range(start, Math.min(start + MOST_IDS, mask.length));
  const line = (name, value, differs) =>
    el(
      "div.tv-positions",
      {},
      el("span.tv-quiet", {}, name),
      start > 0 && "…",
      shown.map((at) => el(`span.${mask[at] === "0" ? "tv-off" : differs}`, {}, String(value(at)))),
      start + MOST_IDS < mask.length && "…",
    );
  if (row.positions) {
    const packed = "Packed samples see each other, unless the attention implementation reads these to keep them apart.";
    return [
      line("position_ids in the batch", (at) => row.positions[at], "tv-plain"),
      row.starts.length > 1 && el("p.tv-quiet", {}, packed),
    ];
  }
  if (!positions.counts) return el("p.tv-quiet", {}, positions.note);
  return [
    line("position_ids as they are", (at) => at, first && positions.matter ? "tv-mark-lost" : "tv-plain"),
    first > 0 && line("as they should be", (at) => Math.max(at - first, 0), "tv-mark-kept"),
    el("p.tv-quiet", {}, first ? positions.note : "With no padding on the left, these are right as they are."),
  ];
}
