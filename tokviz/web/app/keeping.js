// Keeping the case over a reload, in this tab's own storage.
const KEY = "tokviz";
let current = null;

addEventListener("pagehide", () => {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(current?.() ?? null));
  } catch {
    sessionStorage.removeItem(KEY); // Too large for the storage, and an older case must not stand in for it.
  }
});

/** @param {() => object} values Gives the case when the page is left. */
export function keepOverReload(values) {
  current = values;
}

/** The case from before a reload. A link in the address is newer, since any change removes it. */
export function keptOverReload() {
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  return reloaded && !new URLSearchParams(location.search).has("case") ? JSON.parse(sessionStorage.getItem(KEY)) : null;
}
