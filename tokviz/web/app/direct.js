// The tab's direct line to tokviz/ui/direct.py, which spares most requests a rerun of Streamlit.

/**
 * @typedef {object} Caller
 * @property {() => object} request What to send, as it stands now.
 * @property {(update: Uint8Array) => void} take
 * @property {() => void} reroute Ask through Streamlit instead.
 */

/**
 * The update that a patch of tokviz/ui/patches.py stands for.
 * @param {Uint8Array} patch @param {Uint8Array} last
 */
export function patched(patch, last) {
  let reached = patch.indexOf(10) + 1;
  /** @type {[number, number, number][]} */
  const steps = JSON.parse(new TextDecoder().decode(patch.subarray(0, reached)));
  const parts = steps.flatMap(([size, start, stop]) => [
    patch.subarray(reached, (reached += size)),
    last.subarray(start, stop),
  ]);
  parts.push(patch.subarray(reached));
  const update = new Uint8Array(parts.reduce((size, { length }) => size + length, 0));
  let at = 0;
  for (const part of parts) {
    update.set(part, at);
    at += part.length;
  }
  return update;
}

// A request opens with numbers that change each time.
const OPENING = 256;
// The browser sends the rest of a longer one only after it has laid out the text that was typed in.
const SENT_AT_ONCE = 30_000;

/**
 * A long request as a change to the last that went whole, or null if it must go whole too.
 * @param {string} request @param {string} whole
 */
export function abridged(request, whole) {
  if (request.length < SENT_AT_ONCE) return null;
  const most = Math.min(request.length, whole.length);
  let [head, tail] = [OPENING, 0];
  while (head < most && request.charCodeAt(head) === whole.charCodeAt(head)) head++;
  while (
    head + tail < most &&
    request.charCodeAt(request.length - 1 - tail) === whole.charCodeAt(whole.length - 1 - tail)
  )
    tail++;
  const middle = request.slice(head, request.length - tail);
  if (middle.length >= SENT_AT_ONCE) return null;
  return JSON.stringify([request.slice(0, OPENING), [OPENING, head], middle, [whole.length - tail, whole.length]]);
}

export class DirectLine {
  /** @type {?WebSocket} */
  #socket = null;
  #session = "";
  #last = new Uint8Array();
  #lastWhole = "";
  // One request is under way at a time. What happens meanwhile goes into the next.
  #isWaiting = false;
  #isOwed = false;

  /** @param {Caller} caller */
  constructor(caller) {
    this.caller = caller;
  }

  /**
   * A line that broke is opened again. One that never opened is not, since some proxy must be in its way.
   * @param {string} session
   */
  open(session) {
    if (session === this.#session) return;
    this.#session = session;
    this.#socket?.close();
    this.#isWaiting = this.#isOwed = false;
    this.#lastWhole = "";
    const address = new URL("_tokviz/line", location.href);
    const socket = (this.#socket = new WebSocket(address.href.replace(/^http/, "ws"), session));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => this.#answered(new Uint8Array(data));
    socket.onopen = () => (socket.onclose = () => socket === this.#socket && this.#broke());
  }

  send() {
    if (this.#socket?.readyState !== WebSocket.OPEN) return this.caller.reroute();
    this.#isOwed = this.#isWaiting;
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    const request = JSON.stringify(this.caller.request());
    this.#socket.send(abridged(request, this.#lastWhole) ?? (this.#lastWhole = request));
  }

  /** @param {Uint8Array} patch */
  #answered(patch) {
    this.#isWaiting = false;
    // First, so that the server works while the browser draws.
    if (patch.length && this.#isOwed) this.send();
    this.#isOwed = false;
    if (patch.length) this.caller.take((this.#last = patched(patch, this.#last)));
    else this.caller.reroute();
  }

  #broke() {
    this.#session = "";
    if (this.#isWaiting) this.caller.reroute();
  }
}
