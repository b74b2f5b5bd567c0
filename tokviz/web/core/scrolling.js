// A scrolling view that draws only what is in sight, and keeps its place across redraws.
import { fill } from "./dom.js";

/**
 * @param {string} name
 * @param {object} context As a stage makes it.
 * @param {(left: number, top: number) => void} [draw]
 * @param {number} [home] How far across it stands until the reader scrolls.
 */
export function scroller(name, context, content, draw, home = 0) {
  const view = fill(context.keep(name, "div.tv-scroller", { "data-view": name, "data-name": name }), content);
  const { scroll } = context.state;
  let drawn = scroll[name] ?? [home, 0];
  const update = (byReader = true) => {
    const now = [view.scrollLeft, view.scrollTop];
    if (now[0] === drawn[0] && now[1] === drawn[1]) return;
    if (byReader) scroll[name] = now;
    drawn = now;
    view.hasMoved = true;
    draw?.(...now);
  };
  draw?.(...drawn);
  view.addEventListener("scroll", () => view.isConnected && update(), { passive: true, signal: context.signal });
  // Setting a scroll position forces a layout, so an unscrolled view leaves it alone.
  view.hasMoved ||= Boolean(drawn[0] || drawn[1]);
  if (view.hasMoved) context.mounted.push(() => (view.scrollTo(...drawn), update(name in scroll)));
  /** Scroll the view, and never the page, until the box is in sight. */
  view.reveal = ({ left, top, width = 0, height = 0, margin = 0, headroom = 0 }) => {
    if (left != null)
      view.scrollLeft = Math.max(Math.min(view.scrollLeft, left - margin), left + width - view.clientWidth);
    if (top != null)
      view.scrollTop = Math.max(Math.min(view.scrollTop, top - headroom), top + height - view.clientHeight);
    update();
  };
  return view;
}
