// Fix padding: the error, the recommendation, and a card for each fix.
import { batchSection, legend } from "../../report/grid/batch-section.js";
import { button, codeBlock, el, fill, heading } from "../../core/dom.js";
import { callout, findingsView, remarkView } from "../../report/findings-view.js";
import { gridView } from "../../report/grid/grid-view.js";
import { Linker } from "../../report/linking.js";
import { Model } from "../../report/model.js";

const NARROWEST_CARD = 440;

export function padView(context, page) {
  if (page.own) return ownPad(context, page);
  const { error, fixedBy, findings, purpose, reason, cards } = page;
  const clean = !findings.some(({ severity }) => severity !== "note");
  const status = fixedBy
    ? callout(clean ? "good" : "note", clean ? "Fixed" : "Has a PAD", [
        el("b", {}, `${fixedBy} is in use on every page.`),
        clean ? " The batch is clean." : " This is what is left:",
      ])
    : callout("error", null, [
        el("b", {}, "This tokenizer has no padding token,"),
        ` so ${error.call} raises “${error.text}”. Here is what each fix would do.`,
      ]);
  const columns = Math.max(Math.min(cards.length, Math.floor(context.width / NARROWEST_CARD)), 1);
  const inCard = { ...context, width: context.width / columns };
  const [{ batch }] = cards[0].grids;
  return [
    el(
      "div.tv-findings",
      {},
      status,
      findingsView(context, findings),
      callout("note", purpose, reason, [], { "data-recommendation": "" }),
    ),
    fill(
      context.keep("", "div.tv-cards", { style: `--columns:${columns}` }),
      cards.map((card, rank) => cardView(inCard, card, rank === 0)),
    ),
    el(
      "p.tv-quiet",
      {},
      `${legend(new Model(batch, context.state.raw))} · striped: padding · dashed: differs between the fixes`,
    ),
  ];
}

function ownPad(context, { own, report }) {
  const root = el("div");
  const model = new Model(report.batch, context.state.raw, context.state.opened);
  const example = button("See GPT-2, which has none", () =>
    context.act({ type: "example", title: "“Asking to pad” raises" }),
  );
  const message = [
    el("b", {}, `This tokenizer pads with ${own.token} (id ${own.id}).`),
    own.isEos ? " That is its EOS too, which matters when you train." : " It needs no fix.",
  ];
  root.append(
    el("div.tv-findings", {}, callout("good", "Has a PAD", message, example), findingsView(context, report.findings)),
    batchSection({ ...context, model, linker: new Linker(root, model, context) }, report.findings),
  );
  return root;
}

function cardView(context, card, isBest) {
  const { act } = context;
  const { kind } = card;
  const name = (control) => ({ "data-name": `${control} ${kind}` });
  const use = button(
    card.inUse ? "In use" : card.use,
    () => card.inUse || act({ type: "use", kind }),
    { ...name("use"), "aria-disabled": String(card.inUse) },
    isBest && !card.inUse ? "tv-button.tv-primary" : "tv-button",
  );
  const script = button(
    card.script ? "Short code" : "Whole script",
    () => act({ type: "script", kind: card.script ? null : kind }),
    name("script"),
  );
  return fill(
    context.keep(kind, "section.tv-card", { "data-fix": kind, "aria-label": card.title }),
    heading(
      card.title,
      card.vocabulary,
      isBest && el("span.tv-badge", {}, "Recommended"),
      kind === "add-pad" && tokenField(card.token, act),
    ),
    el(
      "div.tv-bar",
      {},
      use,
      script,
      card.canDownload && button("Download tokenizer", () => act({ type: "download", kind }), name("download")),
    ),
    el("p.tv-quiet", {}, card.download ?? "The download is the tokenizer with this PAD, as a zip."),
    card.script && codeBlock(card.script),
    card.grids.map((grid, number) => gridWithCaption(context, grid, `${kind} ${number}`)),
    remarkView(card.remark),
    card.resize && el("p.tv-quiet", {}, card.resize),
    !card.script && codeBlock(card.code),
  );
}

function gridWithCaption(context, { caption, batch, marks, fault }, name) {
  const root = context.keep(name, "div.tv-preview");
  const model = new Model(batch, context.state.raw, context.state.opened);
  const fields = ["tokens", "input_ids", "attention_mask", ...(model.rows[0].labels ? ["labels"] : [])];
  const [, firstDifference, lastDifference] = marks.flatMap(({ cells }) => cells)[0] ?? [];
  // What matters is where the padding meets the text.
  const opensAt = firstDifference === 0 ? lastDifference : firstDifference;
  const grid = gridView({ ...context, model, linker: new Linker(root, model, context) }, fields, marks, name, opensAt);
  return fill(root, caption && el("p.tv-caption", {}, caption), grid, fault && remarkView(fault));
}

function tokenField(token, act) {
  const field = el("input.tv-field.tv-token-field", {
    value: token,
    "aria-label": "The new token",
    title: "Type another string and press Enter",
    "data-name": "new token",
    spellcheck: "false",
    onchange: () => act({ type: "name-pad", token: field.value }),
  });
  return field;
}
