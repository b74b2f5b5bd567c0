// Keeping the case, and the way back to the uploads, while the tab is away from the app, in the tab's own storage.
import { recall, remember } from "../core/storage.js";

/**
 * @typedef {object} Kept
 * @property {?Record<string, unknown>} values The visitor's own case.
 * @property {string[]} sessions Those that may hold the tab's uploads. Their ids must never reach an address.
 * @property {Record<string, string>} files The names of the data files, to say so if one is gone.
 */

const KEY = "tokviz-tab";
const LINK = "case";

/** @param {() => ?Kept} kept Is asked when the page is left. */
export function keepOverReload(kept) {
  addEventListener("pagehide", () => {
    const now = kept();
    // A case that is too large to be stored must not take the uploads with it.
    remember("sessionStorage", KEY, JSON.stringify(now && { ...now, values: null }));
    remember("sessionStorage", `${KEY}-case`, JSON.stringify(now?.values ?? null));
  });
}

/**
 * From before a reload, or before Back led here. A link in the address is newer than the case, since any change drops it.
 * @returns {?Kept}
 */
export function keptOverReload() {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const read = (/** @type {string} */ key) => JSON.parse(recall("sessionStorage", key) ?? "null");
  const kept = ["reload", "back_forward"].includes(arrival?.type) ? read(KEY) : null;
  return kept && { ...kept, values: new URLSearchParams(location.search).has(LINK) ? null : read(`${KEY}-case`) };
}

/** Take the link out of the address without a new entry in the history, to which Back would return. */
export function dropLink() {
  const address = new URL(location.href);
  if (!address.searchParams.has(LINK)) return;
  address.searchParams.delete(LINK);
  history.replaceState(history.state, "", address);
}
