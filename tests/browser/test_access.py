"""Every page is fit for a screen reader, for the keyboard alone, and for a screen of 1024 px."""

import pytest
from playwright.sync_api import expect

from tests.support.driving import ROOT, require
from tests.support.locators import button, cells
from tests.support.running import BERT, GPT2, SMOL, T5
from tokviz import Case
from tokviz.case.links import to_link

AXE = ROOT / "node_modules/axe-core/axe.min.js"
CUT = {"texts": ["The reply [SEP] was 🤗 unbelievably late\x07.", "Hi"], "padding": True, "truncation": True}
CHAT = [[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]]
ANSWER = {"pairs": ["it came three days too late"], "answer_spans": ["three days"], "return_overflowing_tokens": True}
# A page, its case, what shows that it is ready, and the buttons that bring up its other views.
PAGES = {
    "texts": (
        "",
        {"checkpoint": BERT, **CUT, "max_length": 9},
        ".tv-grid",
        ["input_ids", "attention_mask", "Who sees whom", "Why this split", "Decoded", "Python", "Examples", "Share"],
    ),
    "pairs": ("", {"checkpoint": BERT, "texts": ["When?"], **ANSWER, "max_length": 8}, ".tv-answer", ["Paste lines"]),
    "chat": ("", {"checkpoint": SMOL, "chats": CHAT, "task": "train", "label_rule": "answer"}, ".tv-grid", ["Export"]),
    "targets": ("", {"checkpoint": T5, "texts": ["a", "b"], "targets": ["c", "d e"], "padding": True}, ".tv-grid", []),
    "tags": ("", {"checkpoint": BERT, "words": ["Ada", "ran"], "tags": ["B", "O"], "max_length": 3}, ".tv-grid", []),
    "ids": ("", {"checkpoint": BERT, "batch": {"input_ids": [[101, 7592, 102, 0]]}}, ".tv-grid", []),
    "fix padding": ("fix-padding", {"checkpoint": GPT2, **CUT, "task": "train"}, ".tv-card", []),
    "compare": ("compare", {"checkpoint": BERT, **CUT}, ".tv-stage .tv-section", []),
    "dataset": ("dataset", {"checkpoint": BERT, **CUT}, ".tv-dataset svg", []),
    "checkpoint": ("checkpoint", {"checkpoint": SMOL, **CUT}, ".tv-stage .tv-section", []),
    "learn": ("learn?lesson=attention-mask", None, ".tv-grid", []),
    "training": ("learn?lesson=bpe-training&question=2", None, ".tv-unit", ["Merge"]),
}
SERIOUS = """async () => (await axe.run(".tv")).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`))"""
OVERFLOWS = """() => [...document.querySelectorAll('[data-testid="stMain"], .tv-app')]
  .some((node) => node.scrollWidth > node.clientWidth + 1)"""
# Marks the controls in sight, and takes the mark off each one that the focus reaches.
MARK = """() => {
  const controls = document.querySelectorAll(".tv :is(button, a[href], input, select, textarea, summary, [data-view])");
  window.unreached = new Set([...controls].filter((node) => node.checkVisibility() && !node.disabled));
  addEventListener("focusin", ({ target }) => unreached.delete(target));
  return unreached.size;
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_serious_fault_fits_1024_px_and_tab_reaches_every_control(server, tab, name, scheme):
    require(AXE.exists(), "axe-core with `npm install`")
    path, case, ready, views = PAGES[name]
    address = to_link(Case.from_dict(case), server + path) if case else server + path
    page = tab(address, color_scheme=scheme, viewport={"width": 1024, "height": 1400})
    page.locator(ready).first.wait_for(timeout=120_000)
    page.add_script_tag(path=AXE)
    if scheme == "light":
        for _ in range(page.evaluate(MARK) + 60):
            page.keyboard.press("Tab")
        assert page.evaluate("[...unreached].map((node) => node.outerHTML)") == []
    for view in [None, *views]:
        if view:
            button(page, view).press("Enter")
            expect(page.get_by_text("Working…")).to_have_count(0)
        assert page.evaluate(SERIOUS) == [], view
        assert not page.evaluate(OVERFLOWS), view


def test_a_fix_is_applied_and_undone_and_a_token_is_read_by_keyboard(app):
    page = app(GPT2, ["Hi", "A longer text"], padding=True, pad_fix="eos-as-pad", task="generate")
    page.locator(".tv-findings button.tv-button").first.press("Enter")
    expect(cells(page, "attention_mask").first).to_have_text("0")
    button(page, "Undo").press("Space")
    expect(cells(page, "attention_mask").first).to_have_text("1")
    page.locator(".tv-grid").press("ArrowDown")
    expect(page.locator(".tv-status")).to_contain_text("text 2, position 0")
