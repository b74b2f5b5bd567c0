// The browser's storage, which throws when it is full, and even when it is named inside another site's frame.

/** @typedef {"localStorage" | "sessionStorage"} Store */

/** @param {Store} store @param {string} key */
export function recall(store, key) {
  try {
    return window[store].getItem(key);
  } catch {
    return null;
  }
}

/** @param {Store} store @param {string} key @param {string} value */
export function remember(store, key, value) {
  try {
    // An older value must not stand in for one that is too large.
    window[store].removeItem(key);
    window[store].setItem(key, value);
  } catch {
    // The page works without it.
  }
}
