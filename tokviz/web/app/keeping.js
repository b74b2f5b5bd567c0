// Keeping the case while the tab is away from the app, in the tab's own storage.
import { recall, remember } from "../core/storage.js";

const KEY = "tokviz";
const LINK = "case";

/** @param {() => object | null} values Gives the case when the page is left. */
export function keepOverReload(values) {
  addEventListener("pagehide", () => remember("sessionStorage", KEY, JSON.stringify(values() ?? null)));
}

/** The case from before a reload, or before Back led here. A link in the address is newer, since any change drops it. */
export function keptOverReload() {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const returns = ["reload", "back_forward"].includes(arrival?.type) && !new URLSearchParams(location.search).has(LINK);
  return returns ? JSON.parse(recall("sessionStorage", KEY) ?? "null") : null;
}

/** Take the link out of the address without a new entry in the history, to which Back would return. */
export function dropLink() {
  const address = new URL(location.href);
  if (!address.searchParams.has(LINK)) return;
  address.searchParams.delete(LINK);
  history.replaceState(history.state, "", address);
}
