// The vocabulary browser and the folder scan. Their fields outlive each update, so typing is never disturbed.
import { button, choice, el, fill, heading, number } from "../../core/dom.js";
import { callout } from "../../report/findings-view.js";
import { spelled } from "../../core/glyphs.js";
import { factTable } from "../../report/inspection-view.js";

const FILTERS = { all: "All", special: "Special", added: "Added", bytes: "Bytes" };

export class VocabularyBrowser {
  constructor(act) {
    this.act = act;
    this.field = el("input.tv-field", {
      type: "search",
      "aria-label": "Search the vocabulary",
      placeholder: "Text or id",
      oninput: () => this.search(),
    });
    [this.filters, this.count, this.tokens] = [el("span"), el("span.tv-quiet"), el("div.tv-vocabulary")];
    this.page = el("input.tv-field.tv-page-number", {
      type: "number",
      min: 1,
      "aria-label": "Page",
      onchange: () => this.turn(0),
    });
    [this.previous, this.next] = [button("Previous", () => this.turn(-1)), button("Next", () => this.turn(1))];
    this.pages = el("span.tv-quiet");
    this.pager = el("div.tv-bar.tv-pager", {}, this.previous, this.page, this.pages, this.next);
    const bar = el("div.tv-bar.tv-search", {}, this.field, this.filters, this.count);
    this.node = el(
      "section.tv-section",
      { hidden: "" },
      heading("Vocabulary", "click a token to open it in Explore"),
      bar,
      this.tokens,
      this.pager,
    );
  }

  search(page = 0) {
    this.act({ type: "search", query: this.field.value, only: this.only, page });
  }

  turn(step) {
    this.page.value = Math.max(1, Math.min(Math.round(Number(this.page.value)) + step, Number(this.page.max)));
    this.search(this.page.value - 1);
  }

  update(data) {
    this.node.hidden = !data;
    const serial = JSON.stringify(data);
    if (!data || serial === this.serial) return;
    if (!this.serial) Object.assign(this, { only: data.only }).field.value = data.query;
    this.serial = serial;
    const hadFocus = this.filters.contains(document.activeElement);
    fill(
      this.filters,
      choice("Kind of token", FILTERS, this.only, (only) => ((this.only = only), this.search())),
    );
    if (hadFocus) this.filters.querySelector('[aria-pressed="true"]').focus();
    const { tokens, total, page, pages } = data;
    this.count.textContent = `${number(total)} found`;
    Object.assign(this.page, { value: page + 1, max: pages });
    this.pages.textContent = `of ${number(pages)} pages`;
    [this.pager.hidden, this.previous.disabled, this.next.disabled] = [pages === 1, page === 0, page === pages - 1];
    this.tokens.scrollTop = 0;
    const entry = ([id, token, text, isBytes]) =>
      el(
        "button.tv-entry",
        {
          type: "button",
          title: isBytes ? `bytes ${text}` : spelled(text),
          onclick: () => this.act({ type: "send-token", id, text: isBytes ? null : text }),
        },
        el("span.tv-quiet", {}, String(id)),
        el("bdi", {}, isBytes ? `<${text}>` : spelled(token.startsWith("##") ? token : text)),
        text !== token && !token.startsWith("##") && el("bdi.tv-raw", {}, spelled(token)),
      );
    fill(this.tokens, tokens.map(entry));
  }
}

export class FolderScan {
  constructor(act) {
    this.act = act;
    const field = el("input.tv-field", {
      "aria-label": "Folder to scan",
      placeholder: "~/.cache/huggingface/hub",
      spellcheck: "false",
    });
    const onsubmit = (event) => (
      event.preventDefault(),
      act({ type: "scan", folder: field.value || field.placeholder })
    );
    [this.status, this.results] = [el("span.tv-bar"), el("div")];
    this.stop = button("Stop", () => act({ type: "stop-scan" }));
    const form = el(
      "form.tv-bar.tv-search",
      { onsubmit },
      field,
      el("button.tv-button", {}, "Scan"),
      this.stop,
      this.status,
    );
    this.node = el(
      "section.tv-section",
      { hidden: "" },
      heading("Scan a folder", "every checkpoint under it; nothing is changed"),
      form,
      this.results,
    );
  }

  update(data) {
    this.node.hidden = !data;
    const serial = JSON.stringify(data);
    if (!data || serial === this.serial) return;
    this.serial = serial;
    const { lines, busy, fraction, refusal, stopped } = data;
    this.stop.hidden = !busy;
    fill(
      this.status,
      busy && [el("progress", { value: fraction, "aria-label": busy }), el("span.tv-quiet", {}, `${busy}…`)],
    );
    const row = ({ name, cells, bad }) => [
      [button(name, () => this.act({ type: "pick", name }), {}, "tv-link"), ...cells],
      bad,
    ];
    fill(
      this.results,
      refusal && callout("error", "Problem", refusal),
      stopped && callout("warning", "Stopped", stopped),
      lines.length > 0 && factTable("The scan", ["checkpoint", "class", "digit rule", "findings"], lines.map(row)),
    );
  }
}
