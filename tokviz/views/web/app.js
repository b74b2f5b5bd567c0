// The entry of the Streamlit component, which holds the inputs and every view.
import { FolderScan, VocabularyBrowser } from "./browsing.js";
import { compareView } from "./compare-view.js";
import { DatasetView } from "./dataset-view.js";
import { button, el, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { callout } from "./findings-view.js";
import { inspectionView } from "./inspection-view.js";
import { keepOverReload, keptOverReload } from "./keeping.js";
import { leadView, lessonView } from "./lesson-view.js";
import { padView } from "./pad-view.js";
import { proofView } from "./proof-view.js";
import { reportView } from "./report-view.js";
import { Stage, forgetPlace, freshState } from "./stage.js";
import { examplesMenu, exportMenu, largeTypeButton, saveFile, shareMenu } from "./toolbar.js";

// By the key under which a page sends its data.
const VIEWS = {
  report: reportView,
  padding: padView,
  comparison: compareView,
  inspection: inspectionView,
  lesson: lessonView,
};
// The module outlives a change of page, and so do the reader's choices.
const state = freshState();
const apps = new WeakMap();
let lastReply = null;
let lastVisit = null;
let lastRevision = null;
// Gives the visitor's own case as it stands in this tab.
let ownCase = () => null;
keepOverReload(() => ownCase());

class App {
  constructor(component) {
    const act = (action) => this.component.setTriggerValue("action", action);
    this.act = act;
    this.editor = new Editor((draft) => this.component.setStateValue("draft", draft), act);
    this.lead = new Stage(state, { act });
    this.stage = new Stage(state, { act, onChange: ({ tab }) => tab && act({ type: "tab", tab }) });
    this.proof = new Stage(state, { act });
    this.vocabulary = new VocabularyBrowser(act);
    this.scan = new FolderScan(act);
    this.dataset = new DatasetView(state, act);
    this.share = shareMenu(act);
    this.undo = el("span.tv-undo", { role: "status" });
    this.notices = el("div.tv-findings", { "aria-live": "polite" });
    this.toolbar = el(
      "div.tv-bar",
      {},
      this.editor.modes,
      this.undo,
      examplesMenu(component.data.examples, act),
      this.editor.tools,
    );
    this.sharing = el("span.tv-tools", {}, this.share, exportMenu(act));
    this.node = el(
      "div.tv.tv-app",
      {},
      this.lead.node,
      this.toolbar,
      this.editor.node,
      this.notices,
      this.stage.node,
      this.proof.node,
      this.vocabulary.node,
      this.scan.node,
      this.dataset.node,
    );
    this.node.prepend(el("div.tv-corner", {}, largeTypeButton(this.node), this.sharing));
    component.parentElement.append(this.node);
  }

  update(component) {
    this.component = component;
    const { visit, settings, editor, undo, notices, loading, reply, tab, hasInputs, shares, isLesson } = component.data;
    const { results } = component.data;
    const parsed = Object.fromEntries(Object.entries(results).map(([key, json]) => [key, JSON.parse(json)]));
    const { lead, proof, vocabulary, scan, dataset } = parsed;
    // After a reload or a restart the server has forgotten this tab, and the browser has the only copy.
    const kept = visit === lastVisit ? null : lastVisit ? ownCase() : keptOverReload();
    lastVisit = visit;
    if (kept) {
      ownCase = () => kept;
      this.act({ type: "restore", values: kept });
      if (!isLesson) this.forgotten = editor.revision;
    }
    // Until the server has taken it back, its opening case must not pass for this tab's.
    if (editor.revision === this.forgotten && !notices.length) {
      this.editor.revision = null;
      return fill(this.notices, el("p.tv-loading", {}, "Restoring your case…"));
    }
    this.forgotten = null;
    this.editor.update(editor);
    if (editor.revision !== lastRevision) forgetPlace(state);
    lastRevision = editor.revision;
    const { inputs } = this.editor;
    if (!isLesson) ownCase = () => ({ ...settings, ...inputs });
    this.node.classList.toggle("tv-no-inputs", !hasInputs);
    this.node.classList.toggle("tv-lesson", isLesson);
    this.sharing.hidden = !shares;
    this.stage.host.lessons = component.data.lessons;
    if (tab !== state.tab && !isLesson) this.act({ type: "tab", tab: state.tab });
    if (undo !== this.undone)
      fill(this.undo, undo && [el("span", { title: undo }, undo), button("Undo", () => this.act({ type: "undo" }))]);
    this.undone = undo;
    fill(
      this.notices,
      notices.map(({ message, actions }) =>
        callout(
          "error",
          "Problem",
          message,
          actions.map(({ label, action }) => button(label, () => this.act(action))),
          { "data-problem": "" },
        ),
      ),
      loading && el("p.tv-loading", {}, loading),
    );
    // While another checkpoint loads, the last results stay, dimmed, so that the page does not jump.
    this.lead.node.inert = this.stage.node.inert = this.proof.node.inert = this.dataset.node.inert = Boolean(loading);
    if (!loading) {
      const shown = Object.keys(VIEWS).find((key) => parsed[key]);
      this.lead.show(leadView, lead);
      this.stage.show(VIEWS[shown], parsed[shown], results[shown]);
      this.vocabulary.update(vocabulary);
      this.scan.update(scan);
      this.dataset.update(dataset);
      this.proof.show(proofView, proof);
    }
    clearTimeout(this.poll);
    if (proof?.busy || scan?.busy || dataset?.busy)
      this.poll = setTimeout(() => this.proof.node.isConnected && this.act({ type: "poll" }), 400);
    if (reply && reply.id !== lastReply) {
      lastReply = reply.id;
      if (reply.file) saveFile(reply.file);
      else if (reply.pasteRefusal) this.editor.refuse?.(reply.pasteRefusal);
      else this.share.answer(reply);
    }
  }
}

/** Offer `render` to mount.js. */
export function install() {
  window.tokviz = { render };
  dispatchEvent(new Event("tokviz-ready"));
}

function render(component) {
  if (!apps.has(component.parentElement)) apps.set(component.parentElement, new App(component));
  apps.get(component.parentElement).update(component);
}
