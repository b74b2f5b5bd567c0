// A word's steps as a picture: a column for each unit, and boxes under the units that they cover.
import { el, number, range } from "../../core/dom.js";
import { cellWidth, spelled } from "../../core/glyphs.js";

const [CHARACTER, BOX] = [8, 24];
const MOST_MISSES = 8;

/** By the kind of replay. Each draws the word after `at` steps; past the last step, the result. */
export const PICTURES = { merges: mergeTree, matches: matchList, paths: lattice };

/** @param {number} least The narrowest that a column may be. */
function sheet(units, least, pitch) {
  const edges = [0];
  for (const unit of units) edges.push(edges.at(-1) + Math.max(cellWidth(spelled(unit)) * CHARACTER + 14, least));
  let lanes = 1;
  const box = (look, { start, stop }, lane, ...content) => {
    lanes = Math.max(lanes, lane + 1);
    const style = `left:${edges[start]}px;width:${edges[stop] - edges[start] - 3}px;top:${lane * pitch}px`;
    return el(`span.tv-box.${look}`, { style }, content);
  };
  const size = () => ({ width: edges.at(-1), height: (lanes - 1) * pitch + BOX + 2 });
  const finish = (...nodes) =>
    el("div.tv-boxes", { style: `width:${size().width}px;height:${size().height}px` }, nodes);
  return { edges, box, size, finish };
}

const unitsOf = ({ units }) => units.map((token, start) => ({ token, start, stop: start + 1 }));
const small = (text) => el("small", {}, text);

function mergeTree(word, at) {
  const pitch = 42;
  const { edges, box, size, finish } = sheet(word.units, 48, pitch);
  const middle = ({ start, stop }) => (edges[start] + edges[stop] - 3) / 2;
  const nodes = unitsOf(word).map((unit) => ({ ...unit, lane: 0 }));
  // The pieces as they stand, by their first unit.
  const standing = new Map(nodes.map((node) => [node.start, node]));
  const lines = [];
  word.steps.forEach((step, index) => {
    const left = standing.get(step.start);
    const right = standing.get(left.stop);
    const node = {
      ...step,
      lane: Math.max(left.lane, right.lane) + 1,
      isLater: index >= at,
      isNewest: index === at - 1,
    };
    standing.delete(right.start);
    standing.set(node.start, node);
    nodes.push(node);
    if (node.isLater) return;
    for (const part of [left, right]) {
      part.isMerged = true;
      lines.push(`M${middle(part)} ${part.lane * pitch + BOX}V${node.lane * pitch}`);
    }
  });
  // Later merges keep their room, so that nothing moves while walking.
  const boxes = nodes.map((node) =>
    box(
      node.isLater ? "tv-later" : node.isNewest ? "tv-on.tv-newest" : node.isMerged ? "tv-off" : "tv-flag",
      node,
      node.lane,
      spelled(node.token),
      node.rank != null && small(`#${number(node.rank)}`),
    ),
  );
  return finish(el("svg.tv-twigs", { ...size(), "aria-hidden": "true" }, el("path", { d: lines.join("") })), boxes);
}

function matchList(word, at) {
  const { box, finish } = sheet(word.units, 38, BOX + 3);
  const boxes = unitsOf(word).map((unit) => box("tv-off", unit, 0, spelled(unit.token)));
  word.steps.slice(0, at).forEach((step, index) => {
    const isNewest = index === at - 1;
    if (step.token) boxes.push(box(isNewest ? "tv-on.tv-newest" : "tv-flag", step, 1, spelled(step.token)));
    // The tries are shown for the step in hand, and for the one that failed the word.
    if (!isNewest && step.token) return;
    const misses = step.missed.map((token, rank) => ({ token, start: step.start, stop: word.units.length - rank }));
    const hidden = misses.length - MOST_MISSES;
    const shown = misses.slice(Math.max(hidden, 0)).toReversed();
    shown.forEach((miss, lane) => boxes.push(box("tv-miss", miss, lane + 2, el("del", {}, spelled(miss.token)))));
    if (hidden > 0) boxes.push(box("tv-miss", misses[0], shown.length + 2, `${hidden} longer`));
  });
  return finish(boxes);
}

function lattice(word, at) {
  const { box, finish } = sheet(word.units, 74, BOX + 3);
  const isResult = at > word.steps.length;
  const winning = new Set();
  for (let stop = Math.min(at, word.steps.length); stop > 0; stop = word.steps[stop - 1].start)
    winning.add(`${word.steps[stop - 1].start}-${stop}`);
  const candidates = word.steps.flatMap(({ candidates: own, stop }) => own.map((each) => ({ ...each, stop })));
  const length = ({ start, stop }) => stop - start;
  const lanes = [];
  const boxes = candidates
    .toSorted((one, other) => length(one) - length(other))
    .map((piece) => {
      const units = range(piece.start, piece.stop);
      let lane = lanes.findIndex((taken) => !units.some((unit) => taken.has(unit)));
      if (lane < 0) lane = lanes.push(new Set()) - 1;
      for (const unit of units) lanes[lane].add(unit);
      const wins = winning.has(`${piece.start}-${piece.stop}`);
      const look = wins ? "tv-on" : piece.stop === at ? "tv-flag" : piece.stop > at && lane ? "tv-later" : "tv-off";
      const newest = wins && piece.stop === at ? ".tv-newest" : "";
      return box(look + newest, piece, lane, wins && "✓ ", spelled(piece.token), small(piece.score.toFixed(1)));
    });
  const paths = word.paths.map(({ tokens, score }, rank) =>
    el(
      "div.tv-bar.tv-path",
      {},
      el("span.tv-quiet", {}, rank ? "runner-up" : "winner"),
      tokens.map((token) => el(`span.tv-piece.${rank ? "tv-off" : "tv-on"}`, {}, spelled(token))),
      el("span.tv-quiet", {}, `sum ${score.toFixed(2)}`),
    ),
  );
  return [finish(boxes), isResult && paths];
}
