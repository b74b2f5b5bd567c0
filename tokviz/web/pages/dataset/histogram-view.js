// Token lengths as bars, with the percentiles, the model's limit and max_length marked.
import { el, heading, number, range } from "../../core/dom.js";

const [TOP, HEIGHT, AXIS] = [34, 150, 20];
// Half of the slider's thumb, so that the thumb stands under its line.
const MARGIN = 9;

export function histogramView({ width }, { step, counts, beyond, covers, limit, maxLength, summary }) {
  const end = step * counts.length;
  const x = (length) => MARGIN + (Math.min(length, end) / end) * (width - 2 * MARGIN);
  const floor = TOP + HEIGHT;
  const most = Math.max(...counts);
  const bars = counts.map((rows, at) => {
    const [from, to] = [at * step, (at + 1) * step];
    const height = rows && Math.max((rows / most) * HEIGHT, 2);
    const box = { x: x(from), y: floor - height, width: Math.max(x(to) - x(from) - 1, 1), height };
    const lengths = step > 1 ? `${number(from + 1)} to ${number(to)}` : number(to);
    return el(
      `rect.${maxLength && from >= maxLength ? "tv-lost" : "tv-on"}`,
      box,
      el("title", {}, `${lengths} tokens: ${number(rows)} rows`),
    );
  });
  const label = (length, y, text, look = "tv-axis") => {
    const anchor = x(length) > width - 4 * text.length ? "end" : x(length) < 4 * text.length ? "start" : "middle";
    return el(`text.${look}`, { x: x(length), y, "text-anchor": anchor }, text);
  };
  const rule = (length, top, look) => el(`path.${look}`, { d: `M${x(length)} ${top}V${floor}` });
  let taken = 0;
  const percentiles = covers.map(({ percent, length }) => {
    const isClear = x(length) - taken > 26;
    if (isClear) taken = x(length);
    const name = el("text.tv-axis", { x: x(length) - 3, y: TOP - 7, "text-anchor": "end" }, `${percent}%`);
    return [rule(length, TOP - 12, "tv-percentile"), isClear && name];
  });
  const tick = step * 2 ** Math.max(Math.ceil(Math.log2((counts.length * 60) / width)), 0);
  const ticks = range(0, Math.floor(end / tick) + 1).map((at) => label(at * tick, floor + 11, number(at * tick)));
  const limitShown = limit && limit <= end;
  const limitText = `model's limit ${number(limit)}`;
  const picture = el(
    "svg.tv-picture",
    { width, height: floor + AXIS, role: "img", "aria-label": `Histogram of token lengths: ${summary}` },
    maxLength && el("rect.tv-cut-region", { x: x(maxLength), y: TOP, width: x(end) - x(maxLength), height: HEIGHT }),
    bars,
    percentiles,
    ticks,
    limitShown && [
      rule(limit, TOP, "tv-limit"),
      el("text.tv-axis", { x: x(limit) - 5, y: TOP + 12, "text-anchor": "end" }, limitText),
    ],
    maxLength && rule(maxLength, 15, "tv-max-length"),
    maxLength && label(maxLength, 7, `max_length ${number(maxLength)}`, "tv-strong"),
  );
  const outside = [
    beyond > 0 && `${number(beyond)} off the chart`,
    !limitShown && (limit ? limitText : "the model states no limit"),
  ];
  return el(
    "section.tv-section",
    {},
    heading("Tokens a row", [summary, ...outside].filter(Boolean).join(" · ")),
    picture,
  );
}
