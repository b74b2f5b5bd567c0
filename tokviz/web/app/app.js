// The Streamlit component: the inputs, the toolbar and the notices, around what the open page draws.
import { button, el } from "../core/dom.js";
import { Stage, forgetPlace, freshState } from "../core/stage.js";
import { Editor } from "../editor/editor.js";
import { callout } from "../report/findings-view.js";
import { DirectLine } from "./direct.js";
import { examplesMenu, saidView } from "./examples.js";
import { dropLink, keepOverReload, keptOverReload } from "./keeping.js";
import { Outbox } from "./outbox.js";
import { runBar } from "./run-bar.js";
import { exportMenu, largeTypeButton, saveFile, shareMenu } from "./toolbar.js";

/**
 * @import { Context, Host } from "../core/stage.js"
 * @import { Screen } from "../protocol.js"
 * @import { Action } from "./outbox.js"
 *
 * @typedef {object} Component What Streamlit gives for each update.
 * @property {Uint8Array} data The lines that `update` in tokviz/ui/workbench.py writes.
 * @property {HTMLElement} parentElement
 * @property {(name: string, value: unknown) => void} setStateValue
 *
 * @typedef {{screen: Screen, results: string, serial: number}} Update
 */

/**
 * What the default export of a pages/<name>/page.js makes.
 * @template Data
 * @typedef {object} PageView
 * @property {Element} [lead] What stands above the inputs.
 * @property {Element[]} body
 * @property {Element[]} [after] What comes last, and stays usable while a checkpoint loads.
 * @property {(data: Data | null, serial: string) => void} show The data is null where the page failed.
 * @property {(data: Data) => unknown} [isBusy] Whether work runs in the background, so that the page must ask again.
 */

/** @typedef {Record<string, (host: Host) => PageView<any>>} Pages */

const POLL_MILLISECONDS = 400;

// The module outlives a change of page, and so do these.
const state = freshState();
const outbox = new Outbox();
/** @type {?App} */
let app = null;
/** @type {?string} */
let lastRevision = null;
let held = keptOverReload();
/** @type {?() => Record<string, unknown>} Gives the visitor's own case as it stands in this tab. */
let mainCase = null;
const kept = () => held && { ...held, values: mainCase?.() ?? held.values };
keepOverReload(kept);
const line = new DirectLine({
  request: () => outbox.toJSON(),
  take(data) {
    const update = orNewer(parsed(data));
    // Only Streamlit opens another page.
    if (update.screen.page === app?.page) app.update(update);
  },
  reroute: () => app?.component.setStateValue("outbox", outbox.toJSON()),
});
/** @type {?Update} The last that was drawn. */
let newest = null;

/** @param {Uint8Array} data @returns {Update} */
function parsed(data) {
  const [head, results, serial] = new TextDecoder().decode(data).split("\n");
  return { screen: JSON.parse(head), results, serial: Number(serial) };
}

/**
 * Updates come two ways and can overtake each other. Streamlit also repeats its last one when it redraws.
 * @param {Update} update
 */
function orNewer(update) {
  const { session, page } = update.screen;
  return newest?.screen.session === session && newest.screen.page === page && newest.serial > update.serial
    ? newest
    : update;
}

class App {
  /** @param {Component} component @param {Screen} screen @param {Pages} pages */
  constructor(component, screen, pages) {
    this.component = component;
    this.page = screen.page;
    const act = this.act.bind(this);
    /** @type {Host} */
    this.host = { state, act, awaits: (type) => outbox.holds(type), lessons: screen.lessons };
    this.view = pages[screen.page](this.host);
    this.editor = new Editor(act);
    this.share = shareMenu(act);
    this.undo = new Stage(this.host, el("span.tv-undo", { role: "status" }));
    this.notices = new Stage(this.host, el("div.tv-findings", { "aria-live": "polite" }));
    this.run = new Stage(this.host, el("section.tv-run", { "aria-label": "Recording" }));
    this.poll = 0;
    /** @type {?Element} The button whose action is under way. */
    this.pressed = null;
    const { lead, body, after } = this.view;
    const { modes, tools } = this.editor;
    const toolbar = el("div.tv-bar", {}, modes, this.undo.node, examplesMenu(screen.examples, act), tools);
    const about = screen.about ? el("p.tv-about", {}, screen.about) : null;
    const above = [about, this.run.node, lead, toolbar];
    this.node = el("div.tv.tv-app", {}, above, this.editor.node, this.notices.node, body, after);
    this.node.classList.toggle("tv-no-inputs", !screen.hasInputs);
    this.node.classList.toggle("tv-lesson", !screen.isMainCase);
    const sharing = el("span.tv-tools", { hidden: !screen.shares }, this.share, exportMenu(act));
    this.node.prepend(el("div.tv-corner", {}, largeTypeButton(this.node), sharing));
    component.parentElement.append(this.node);
  }

  /** @param {Action} action */
  act(action) {
    this.pressed = document.activeElement?.closest(".tv-app button:not(.tv-editor *)") ?? this.pressed;
    outbox.add(this.page, action);
    line.send();
  }

  /** @param {Update} update */
  update(update) {
    const { screen, results } = (newest = update);
    line.open(screen.session);
    const isNewSession = screen.session !== outbox.session;
    // After a reload or a restart the server has forgotten this tab, and the browser has the only copy.
    const before = isNewSession && kept();
    const seen = isNewSession ? screen.done : outbox.seen;
    outbox.settle(screen.session, screen.done);
    if (before) {
      // Another reload may come before this session has taken the uploads, or just after.
      [held, mainCase] = [{ ...before, sessions: [...before.sessions, screen.session] }, null];
      this.act({ type: "restore", ...before, revision: screen.isMainCase ? this.editor.revision : null });
    }
    if (!outbox.holds("restore"))
      held = { values: held?.values ?? null, sessions: [screen.session], files: screen.files };
    // Until the server has taken it back, its opening case must not pass for this tab's.
    if (screen.isMainCase && outbox.holds("restore")) {
      this.notices.show(noticesView, { notices: [], said: null, loading: "Restoring your case…" });
      return;
    }
    this.showCase(screen);
    this.run.show(runBar, screen.run);
    this.notices.show(noticesView, { notices: screen.notices, said: screen.said, loading: screen.loading });
    this.showResults(screen, results);
    for (const [number, reply] of screen.replies) if (number > seen) this.take(reply);
    if (!screen.loading && !outbox.messages.length) this.catchFocus();
  }

  /** A fix removes its own button, and the focus would drop to the top of the page. */
  catchFocus() {
    const { pressed } = this;
    this.pressed = null;
    if (!pressed || document.activeElement !== document.body) return;
    const places = ['[data-name="findings"]:not(:empty)', '[data-name="Undo"]', ".tv-bar button", ".tv-stage button"];
    const nearby = places.flatMap((place) => [...this.node.querySelectorAll(place)]);
    const heir = [pressed, ...nearby].find((node) => node.getClientRects().length);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }

  /** @param {Screen} screen */
  showCase({ editor, settings, undo, redo, isMainCase, linkIsStale }) {
    this.editor.update(outbox.withTyped(editor));
    if (editor.revision !== lastRevision) forgetPlace(state);
    lastRevision = editor.revision;
    const { inputs } = this.editor;
    if (isMainCase) mainCase = () => ({ ...settings, ...inputs });
    this.undo.show(historyView, { undo, redo });
    if (linkIsStale) dropLink();
  }

  /** @param {Screen} screen @param {string} results */
  showResults({ loading, lessons }, results) {
    const { lead, body, show, isBusy } = this.view;
    this.host.lessons = lessons;
    // While another checkpoint loads, the last results stay, dimmed, so that the page does not jump.
    for (const node of [lead, ...body]) node?.toggleAttribute("inert", Boolean(loading));
    const data = JSON.parse(results);
    if (!loading) show(data, results);
    clearTimeout(this.poll);
    if (data && isBusy?.(data))
      this.poll = window.setTimeout(() => this.node.isConnected && this.act({ type: "poll" }), POLL_MILLISECONDS);
  }

  /** @param {Screen["replies"][0][1]} reply */
  take(reply) {
    if ("base64" in reply) saveFile({ name: reply.name, content: reply.base64 });
    else if ("link" in reply) this.share.answer({ link: reply.link, note: reply.says, refusal: reply.says });
    else this.editor.refuse?.(reply.says);
  }
}

/** @param {Context} context @param {Pick<Screen, "undo" | "redo">} steps */
function historyView({ act }, { undo, redo }) {
  if (!undo && !redo) return null;
  // Both come before the label and stay at either end of the history, so that they keep their places and the focus.
  /** @param {string} name @param {"undo" | "redo"} type @param {?string} step */
  const way = (name, type, step) =>
    button(name, () => act?.({ type }), { title: step, "aria-disabled": String(!step) });
  return [way("Undo", "undo", undo), way("Redo", "redo", redo), el("span", { title: undo }, undo)];
}

/** @param {Context} context @param {Pick<Screen, "notices" | "said" | "loading">} shown */
function noticesView({ act }, { notices, said, loading }) {
  const problems = notices.map(({ message, ways }) => {
    const buttons = ways.map(([label, action]) => button(label, () => act?.(action)));
    return callout("error", "Problem", message, buttons, { "data-problem": "" });
  });
  return [said && saidView(said), problems, loading && el("p.tv-loading", {}, loading)];
}

/**
 * Offer mount.js the function that draws an update.
 * @param {Pages} pages
 */
export function install(pages) {
  /** @param {Component} component */
  const tokviz = (component) => {
    const update = orNewer(parsed(component.data));
    const { screen } = update;
    const isNew = app?.node.parentElement !== component.parentElement || app.page !== screen.page;
    if (isNew || !app) {
      app?.node.remove();
      app = new App(component, screen, pages);
    }
    app.component = component;
    app.update(update);
    // Streamlit forgets the value of a component that has left the page.
    if (isNew && outbox.messages.length) line.send();
  };
  Object.assign(window, { tokviz });
  dispatchEvent(new Event("tokviz-ready"));
}
