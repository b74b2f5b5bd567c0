// The original texts, with each token's characters highlighted.
import { banded, windowsOf } from "./bands.js";
import { el, fill, floorIndex, patch, pointIn } from "../core/dom.js";
import { glyphs } from "../core/glyphs.js";
import { scroller } from "../core/scrolling.js";
import { foldedText, imageChip } from "./pictures/chips.js";

const BLOCK = 400;
// How much is shown of a text that has no offsets to draw it in blocks by.
const UNTRACED = 20000;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/u;
const GRAPHEMES = new Intl.Segmenter("en", { granularity: "grapheme" });

export function textView(context, name = "texts") {
  const { model, linker, keep, signal } = context;
  const pending = new Map();
  let budget = BLOCK;
  const blocksOf = model.sources.map((_, source) => blockStarts(model, source));
  const lines = model.sources.map(({ label, ids, counts }, source) => {
    const starts = blocksOf[source];
    const windows = windowsOf(model, source);
    const hasBars = model.sources[source].pictures?.some(({ first }) => model.folds.isBetweenTiles(source, first));
    const blocks = starts.map((first, number) => {
      const stop = starts[number + 1] ?? ids.length;
      const block = keep(`${name}${source}.${number}`, windows ? "div.tv-block.tv-windowed" : "div.tv-block", {
        dir: "auto",
      });
      const tail = stop === ids.length && el("bdi.tv-counts", {}, counts, hasBars && " · thin bars mark the tiles");
      const size = stop - first - model.folds.hidden(source, first, stop);
      const draw = () => {
        patch(block, tokenNodes(model, source, first, stop, windows), tail);
        block.removeAttribute("style");
      };
      if (budget > 0) draw();
      else {
        block.style.minHeight = `${block.drawnHeight ?? Math.ceil((size * 42) / context.width) * 30}px`;
        pending.set(fill(block), draw);
      }
      budget -= size + 20;
      return block;
    });
    return fill(
      keep(name + source, "div.tv-text"),
      el("span.tv-number", {}, label.split(" ").at(-1)),
      fill(keep(name + source, "div.tv-blocks"), blocks),
    );
  });
  const view = scroller(name, context, lines);
  const show = (block) => {
    if (!pending.has(block)) return;
    pending.get(block)();
    pending.delete(block);
    // The next redraw empties it again, and the text in sight must not move.
    block.drawnHeight = block.offsetHeight;
  };
  // Filling a block moves those after it, so the token that another view asked for is brought back into sight.
  let wanted = null;
  const reveal = () => {
    const box = wanted && view.querySelector(`[data-k~="${wanted}"]`)?.getBoundingClientRect();
    if (!box) return;
    const [top, bottom] = [box.top, box.bottom].map((clientY) => pointIn(view, { clientY }).y);
    view.reveal({ top: top + view.scrollTop - 4, height: bottom - top + 8 });
  };
  view.addEventListener("pointerenter", () => (wanted = null), { signal });
  if (pending.size) {
    const watcher = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, target } of entries) if (isIntersecting) show(target);
        reveal();
        linker.paint();
      },
      { root: view, rootMargin: "200px" },
    );
    for (const block of pending.keys()) watcher.observe(block);
    signal.addEventListener("abort", () => watcher.disconnect());
  }
  linker.walk(view, model.title, "sources");
  linker.follow(view, (key) => {
    const { source, index } = model.find(key);
    if (source == null) return;
    show(lines[source].lastChild.children[floorIndex(blocksOf[source], index)]);
    wanted = model.folds.drawnKey(key);
    reveal();
  });
  return view;
}

/** The first token of each block. A block ends a line, so it ends at a line break or a space where one is near. */
function blockStarts(model, source) {
  const { ids, spans } = model.sources[source];
  const starts = [0];
  if (!spans || ids.length < 1.5 * BLOCK) return starts;
  const letters = model.letters(source);
  const isClean = (index) => spans[2 * index] >= spans[2 * index - 1] && !model.folds.hidden(source, index, index + 1);
  const wishes = [
    (index) => letters[spans[2 * index] - 1] === "\n",
    (index) => letters[spans[2 * index] - 1] === " " || letters[spans[2 * index]] === " ",
    () => true,
  ];
  const firstNear = (from, wish) => {
    for (let index = from; index < from + 0.4 * BLOCK; index++) if (isClean(index) && wish(index)) return index;
  };
  while (model.folds.ahead(source, starts.at(-1), 1.5 * BLOCK) <= ids.length) {
    const from = model.folds.ahead(source, starts.at(-1), BLOCK);
    starts.push(wishes.reduce((found, wish) => found ?? firstNear(from, wish), null) ?? from);
  }
  return starts;
}

function tokenNodes(model, source, first, stop, windows) {
  const { ids, spans, text, boundary } = model.sources[source];
  if (!text) return el("span.tv-quiet", {}, "(empty)");
  if (!spans) {
    const until = model.folds.reach(source, UNTRACED);
    return [foldedText(model, source, 0, until, "text", model.dropped), model.letters(source).length > until && "…"];
  }
  const start = (index) => spans[2 * index];
  const end = (index) => spans[2 * index + 1];
  const last = stop < ids.length ? start(stop) : model.letters(source).length;
  let reached = first ? start(first) : 0;
  const inside = insideGraphemes(model.slice(source, reached, last), reached);
  const nodes = [];
  const advance = (to) => {
    const [from, until] = [reached, (reached = Math.max(reached, to))];
    const part = (a, b) => glyphs(model.slice(source, a, b), model.dropped);
    if (!(from <= boundary && boundary < until)) return part(from, until);
    return [
      ...part(from, boundary),
      el("span.tv-boundary", { title: "The answer starts here" }),
      ...part(boundary, until),
    ];
  };
  const near = windows?.filter((window) => window.first < stop && window.stop > first);
  const put = (from, to, content) => nodes.push(near ? banded(near, from, to, content) : content);
  for (let index = first; index < stop; ) {
    const tokens = [model.token(source, index)];
    const gap = advance(start(index));
    if (gap.length) put(index, index, tokens[0].look === "tv-cut" ? el("span.tv-cut", {}, gap) : gap);
    const fold = model.folds.of(tokens[0]);
    if (fold?.first === index && fold.stop - index > 1) {
      const chip = imageChip(fold, fold.stop - index, tokens[0], "text", looks(model, tokens[0]));
      put(index, fold.isOpen ? index : fold.stop, chip);
      if (!fold.isOpen) {
        reached = end((index = fold.stop) - 1);
        continue;
      }
    }
    // A lone "▁" borrows its neighbour's span, and RoBERTa trims the span of a space to nothing.
    const borrows = index + 1 < stop && start(index + 1) < end(index) && model.isBlank(ids[index]);
    if (borrows || end(index) <= reached) {
      put(index, index + 1, el(`span.tv-token.tv-marker.${looks(model, tokens[0])}`, { "data-k": tokens[0].key }));
      index += 1;
      continue;
    }
    let to = end(index++);
    for (;;) {
      while (inside.has(to)) to += 1;
      if (index >= stop || start(index) >= to) break;
      tokens.push(model.token(source, index));
      to = Math.max(to, end(index++));
    }
    const characters = model.slice(source, reached, to);
    put(tokens[0].index, index, cluster(model, tokens, characters, advance(to)));
  }
  return [...nodes, advance(last)];
}

/** The offsets that fall inside what a reader sees as one character. */
function insideGraphemes(text, offset) {
  const inside = new Set();
  if (!/[^\0-\u02ff]/.test(text)) return inside;
  for (const { segment } of GRAPHEMES.segment(text)) {
    const size = Array.from(segment).length;
    if (segment !== "\r\n") for (let step = 1; step < size; step++) inside.add(offset + step);
    offset += size;
  }
  return inside;
}

function looks(model, { look, source, index }) {
  const isLearned =
    look !== "tv-cut" && model.sources[source].learned?.some(([first, stop]) => first <= index && index < stop);
  return look + (isLearned ? ".tv-learned" : "") + (model.folds.isBetweenTiles(source, index) ? ".tv-frame" : "");
}

/** Characters with the one token that covers them, or over the several that share them. */
function cluster(model, tokens, characters, nodes) {
  const keys = tokens.map(({ key }) => key).join(" ");
  if (tokens.length === 1) return el(`span.tv-token.${looks(model, tokens[0])}`, { "data-k": keys }, nodes);
  // Joined scripts lose their shaping in a box, so these stay in the line and the grid shows their bytes.
  if (RIGHT_TO_LEFT.test(characters)) return el(`span.tv-token.tv-shared.${tokens[0].look}`, { "data-k": keys }, nodes);
  const chips = tokens.map((token) =>
    el(
      `span.tv-chip.${looks(model, token)}`,
      { "data-k": token.key },
      model.isBytes(token.id) ? model.pieces[token.id][1] : model.name(token.id),
    ),
  );
  const isCut = tokens.every(({ look }) => look === "tv-cut");
  return el(
    "span.tv-stack",
    {},
    el(`span.tv-character${isCut ? ".tv-cut" : ""}`, { "data-k": keys }, nodes),
    el("span.tv-chips", { dir: "ltr" }, chips),
  );
}
