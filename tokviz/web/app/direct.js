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

export class DirectLine {
  /** @type {?WebSocket} */
  #socket = null;
  #session = "";
  #last = new Uint8Array();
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
    this.#socket.send(JSON.stringify(this.caller.request()));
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
