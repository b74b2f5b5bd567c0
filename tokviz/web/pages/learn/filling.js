// Making a lesson's picture as large as the first screen allows.

const [LARGEST, READABLE, STEP, MARGIN] = [2.5, 2, 0.05, 34];

/**
 * Stretch the exercise to the foot of the window, and enlarge its picture for as long as all of it stays in sight.
 * @param {HTMLElement} exercise
 * @param {HTMLElement} picture
 * @param {boolean} stretches On a phone the page is longer than the window anyway.
 */
export function fillScreen(exercise, picture, stretches) {
  const text = /** @type {?HTMLElement} */ (picture.querySelector('[data-view="texts"]'));
  // The text's node is kept from the last drawing, and its zoom with it.
  for (const node of [picture, text]) node?.removeAttribute("style");
  if (!stretches) return;
  exercise.style.minHeight = `${roomFor(exercise)}px`;
  const [height, lines] = [exercise.offsetHeight, text?.offsetHeight ?? 0];
  const parts = [picture, ...picture.querySelectorAll(".tv-scroller, [data-view]")];
  const fits = () => exercise.offsetHeight <= height && parts.every((part) => part.scrollWidth <= part.clientWidth + 1);
  // Rounding adds a few pixels, and a broken line many more.
  const isUnbroken = () => (text?.offsetHeight ?? 0) <= lines + 8;
  const scale = enlarge(picture, 1, () => fits() && isUnbroken());
  if (!text) return;
  // A wide grid holds the whole picture back, but the text above it can go on growing, and wrap if it stays small.
  const mayBreak = (/** @type {number} */ zoom) => zoom <= READABLE && text.scrollHeight <= text.clientHeight + 1;
  enlarge(text, scale, (zoom) => fits() && (isUnbroken() || mayBreak(zoom)));
}

/** The height that is left in the window, in the node's own pixels, which large type scales. @param {HTMLElement} node */
function roomFor(node) {
  let scrolled = 0;
  for (let outer = node.parentElement; outer; outer = outer.parentElement) scrolled += outer.scrollTop;
  const { top, bottom } = node.getBoundingClientRect();
  const below = (node.closest(".tv-app") ?? node).getBoundingClientRect().bottom - bottom;
  return Math.max(innerHeight - top - scrolled - below - MARGIN, 0) / (node.currentCSSZoom ?? 1);
}

/**
 * Give the node the largest zoom that fits, and return it.
 * @param {HTMLElement} node
 * @param {number} outer The zoom of what is around it.
 * @param {(zoom: number) => boolean} fits Is told the zoom of both together.
 */
function enlarge(node, outer, fits) {
  /** @param {number} steps */
  const zoomBy = (steps) => {
    const zoom = 1 + steps * STEP;
    node.style.zoom = String(zoom);
    node.style.setProperty("--scale", String(outer * zoom));
    return zoom;
  };
  let [low, high] = [0, fits(outer) ? Math.floor((LARGEST / outer - 1) / STEP) : 0];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(outer * zoomBy(middle))) low = middle;
    else high = middle - 1;
  }
  return zoomBy(low);
}
