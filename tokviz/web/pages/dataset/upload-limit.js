// Streamlit drops a file that is too large without telling the server, and uploads the others that came with it.

const UPLOADER = '[class*="st-key-data-upload"]';

/** @type {?{mostBytes: number, refuse: (names: string[]) => void}} */
let limit = null;

/** @param {Event} event */
function check(event) {
  const { target } = event;
  if (!limit || !(target instanceof Element) || !target.closest(UPLOADER)) return;
  const chosen = event instanceof DragEvent ? event.dataTransfer : target instanceof HTMLInputElement ? target : null;
  const files = [...(chosen?.files ?? [])];
  if (files.reduce((sum, { size }) => sum + size, 0) <= limit.mostBytes) return;
  event.preventDefault();
  event.stopPropagation();
  limit.refuse(files.map(({ name }) => name));
}

/**
 * Keep a larger upload from Streamlit for as long as `page` is shown.
 * @param {Element} page @param {number} mostBytes @param {(names: string[]) => void} refuse
 */
export function limitUploads(page, mostBytes, refuse) {
  limit = {
    get mostBytes() {
      return page.isConnected ? mostBytes : Infinity;
    },
    refuse,
  };
  for (const type of ["change", "drop"]) addEventListener(type, check, { capture: true });
}
