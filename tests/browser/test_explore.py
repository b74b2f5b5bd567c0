import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import tokviz
from tests.support.driving import eventually
from tests.support.locators import box, button, cells, choose, download, export, pick
from tests.support.running import BERT, GPT2, T5, folder_of, ids, run

MARKUP = "<img src=x onerror=alert(1)></script><script>alert(1)</script> **b** [a](http://example.com) $x$"


def test_the_first_screen_holds_an_example(app):
    page = app()
    expect(page.locator("textarea:visible").first).to_have_value("The reply was helpful.")
    expect(cells(page, "attention_mask").last).to_be_in_viewport()
    expect(page.locator(".st-key-facts")).to_contain_text("WordPiece · 30,522 tokens · limit 512")
    expect(page.locator(".tv-callout")).to_have_count(0)


def test_results_follow_each_keystroke_and_the_caret_stays(app):
    page = app(BERT, ["The  helpful."])
    field = page.locator("textarea").first
    field.focus()
    field.evaluate("field => field.setSelectionRange(4, 4)")
    page.keyboard.type("answer was unbelievably", delay=15)
    pieces = ["un", "##bel", "##ie", "##va", "##bly"]
    expect(cells(page)).to_have_text(["[CLS]", "the", "answer", "was", *pieces, "helpful", ".", "[SEP]"])
    expect(page.locator(".tv-token")).to_have_text(
        ["The", "answer", "was", "un", "bel", "ie", "va", "bly", "helpful", "."]
    )
    expect(page.locator(".tv-counts")).to_have_text("10 + 2 special = 12 tokens")
    expect(field).to_be_focused()
    assert field.evaluate("field => [field.value, field.selectionStart]") == [
        "The answer was unbelievably helpful.",
        27,
    ]


def test_an_input_method_composes_undisturbed(app):
    page = app("google-bert/bert-base-chinese", [""])
    page.locator("textarea").first.focus()
    devtools = page.context.new_cdp_session(page)
    for pinyin, word in (("shendu", "深度"), ("xuexi", "学习")):
        for typed in range(1, len(pinyin) + 1):
            devtools.send(
                "Input.imeSetComposition", {"text": pinyin[:typed], "selectionStart": typed, "selectionEnd": typed}
            )
            page.wait_for_timeout(40)
        devtools.send("Input.insertText", {"text": word})
    expect(cells(page)).to_have_text(["[CLS]", "深", "度", "学", "习", "[SEP]"])
    expect(page.locator("textarea").first).to_have_value("深度学习")


def test_a_character_appears_once_with_its_byte_tokens_under_it(app):
    page = app(GPT2, ["a 🤗深 b"])
    expect(page.locator(".tv-character")).to_have_text(["🤗", "深"])
    expect(page.locator(".tv-chip")).to_have_text(["20 f0 9f", "a4", "97", "e6", "b7", "b1"])
    expect(page.locator(".tv-token")).to_have_text(["a", "b"])
    assert "\ufffd" not in page.locator(".tv-app").inner_text()


def test_hover_and_the_keyboard_light_a_token_in_every_view_without_the_server(app):
    page = app(BERT, ["unbelievably"])
    page.context.set_offline(True)
    page.locator(".tv-token", has_text="bel").hover()
    expect(page.locator(".tv-lit:is(.tv-token, .tv-cell)")).to_have_text(["bel", "##bel", "8671", "1", "##bel"])
    page.mouse.move(0, 0)
    expect(page.locator(".tv-lit")).to_have_count(0)
    button(page, "+ Add text").focus()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".tv-lit:is(.tv-token, .tv-cell)")).to_have_text(["ie", "##ie", "2666", "1", "##ie"])


def test_the_light_stays_under_the_pointer_as_the_wheel_scrolls_but_yields_to_the_keys(app):
    page = app(BERT, [" ".join(map(str, range(100, 200)))])
    table = page.locator('[data-view="table"]')
    lit = table.locator(".tv-record.tv-lit .tv-column-position")
    table.locator(".tv-table-body .tv-record").nth(3).hover()
    expect(lit).to_have_text("3")
    page.mouse.wheel(0, 20 * box(table.locator(".tv-record.tv-lit"))["height"])
    expect(lit).to_have_text("23")
    table.focus()
    page.keyboard.press("ArrowDown")
    start = int(lit.inner_text())
    for _ in range(40):
        page.keyboard.press("ArrowDown")
    page.wait_for_timeout(300)
    expect(lit).to_have_text(str(start + 40))


def test_a_fix_applies_in_one_click_and_undo_leads_back_to_it(app):
    page = app(BERT, ["red green blue"], max_length=4)
    expect(page.locator(".tv-token.tv-cut")).to_have_text(["blue"])
    button(page, "Set max_length to 5").click()
    expect(page.locator(".tv-callout")).to_have_count(0)
    expect(page.get_by_role("spinbutton").first).to_have_value("5")
    page.locator("textarea").first.fill("one two three")
    expect(cells(page).nth(3)).to_have_text("three")
    button(page, "Undo").click()
    expect(cells(page).nth(3)).to_have_text("blue")
    button(page, "Undo").click()
    expect(page.locator(".tv-token.tv-cut")).to_have_text(["blue"])
    expect(page.get_by_role("spinbutton").first).to_have_value("4")


def test_a_setting_can_be_set_and_unset_again(app):
    page = app(BERT, ["a", "a b"])
    choose(page, "padding", "longest")
    choose(page, "padding_side", "left")
    expect(cells(page, "attention_mask")).to_have_text(list("01111111"))
    choose(page, "padding", "unset")
    expect(cells(page, "attention_mask")).to_have_count(7)
    saved = json.loads(export(page, "The case, as JSON").read_text())
    assert saved == {"version": 1, "checkpoint": BERT, "texts": ["a", "a b"], "padding_side": "left"}


def test_texts_can_be_added_pasted_split_and_removed(app):
    page = app(BERT, ["a"])
    button(page, "+ Add text").click()
    page.keyboard.type("b\nc")
    button(page, "Split into 2 texts").click()
    button(page, "Paste lines").click()
    page.get_by_label("Lines to paste").fill("d\n\ne\n")
    button(page, "Add to them").click()
    button(page, "Remove text 1").click()
    expect(page.locator(".tv-token")).to_have_text(["b", "c", "d", "e"])


def test_an_example_opens_and_can_be_undone(app):
    page = app(BERT, ["mine"])
    button(page, "Examples").click()
    page.get_by_role("button", name="My JSON comes back without braces").click()
    expect(page.locator('[data-code="unknown-tokens"]')).to_be_visible()
    button(page, "Undo").click()
    expect(cells(page)).to_have_text(["[CLS]", "mine", "[SEP]"])
    expect(page.locator("textarea").first).to_have_value("mine")


def test_a_share_link_opens_cold_with_what_was_typed(app, tab):
    page = app(GPT2, ["a"], max_length=3, truncation_side="left")
    page.locator("textarea").first.fill("one & two # three? 100%")
    button(page, "Share").click()
    other = tab(page.get_by_label("Link", exact=True).input_value())
    expect(cells(other)).to_have_text(["?", "·100", "%"])
    expect(other.locator("textarea").first).to_have_value("one & two # three? 100%")
    assert "case=" not in page.url


def test_a_case_file_opens_again_and_a_broken_one_loses_nothing(app):
    saved = export(app(T5, ["one\r\ntwo"], add_special_tokens=False), "The case, as JSON").read_bytes()
    page = app(BERT, ["mine"])
    picker = page.get_by_label("Case file")
    picker.set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": saved[:-9]})
    expect(page.locator("[data-problem]")).to_contain_text("not valid JSON at line")
    expect(cells(page)).to_have_text(["[CLS]", "mine", "[SEP]"])
    picker.set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": saved})
    expect(cells(page)).to_have_text(["·one", "·two"])
    assert export(page, "The case, as JSON").read_bytes() == saved


def test_markup_stays_text_in_the_app_and_in_the_exported_file(app, tab, tmp_path):
    page = app(GPT2, [MARKUP], max_length=4, pad_fix="add-pad", pad_token="![a](http://example.com/a.png)")
    shutil.copy(export(page, "views, as HTML"), tmp_path / "views.html")
    for each in (page, tab((tmp_path / "views.html").as_uri(), offline=True)):
        expect(each.locator('[data-view="texts"]')).to_contain_text(MARKUP)
        button(each, "Decoded").click()
        expect(each.locator(".tv-comparison")).to_contain_text(MARKUP)
        button(each, "Python").click()
        expect(each.locator(".tv-code")).to_contain_text(MARKUP)
        expect(each.locator('img[src="x"], [href*="example.com"], [src*="example.com"]')).to_have_count(0)


def test_a_notebook_cell_draws_the_views(tab, tmp_path):
    (tmp_path / "cell.html").write_text(tokviz.encode(BERT, ['a "b"'])._repr_html_(), encoding="utf-8")
    cell = tab((tmp_path / "cell.html").as_uri()).frame_locator("iframe")
    expect(cells(cell)).to_have_text(["[CLS]", "a", '"', "b", '"', "[SEP]"])


def test_the_table_downloads_as_csv(app):
    page = app(BERT, ["=1"])
    assert '"\'="' in download(page, button(page, "Download CSV").click).read_text(encoding="utf-8-sig")


def test_a_checkpoint_that_cannot_load_keeps_the_texts_and_offers_the_demos(app):
    page = app(BERT, ["the sky"])
    pick(page, "/no/such/folder")
    expect(page.locator("[data-problem]")).to_contain_text("neither a folder nor a Hub name")
    button(page, "Use demo:wordpiece").click()
    expect(cells(page)).to_have_text(["[CLS]", "the", "sky", "[SEP]"])


def test_a_damaged_link_says_so_over_a_working_page(server, tab):
    page = tab(server + "?case=eNqrVg")
    expect(page.locator("[data-problem]")).to_contain_text("damaged")
    expect(cells(page).first).to_have_text("[CLS]")


def test_input_over_a_limit_is_refused_and_kept(app):
    page = app(BERT, ["kept"], padding="max_length", max_length=10**9)
    expect(page.locator("[data-problem]")).to_contain_text("limit of 4,000,000")
    choose(page, "padding", "off")
    expect(cells(page)).to_have_text(["[CLS]", "kept", "[SEP]"])


def test_uploaded_files_are_a_checkpoint_that_no_link_carries(app):
    page = app(BERT, ["Hello"])
    page.get_by_text("Revision, upload, versions").click()
    page.locator('[data-testid="stFileUploader"] input').set_input_files(folder_of(GPT2) / "tokenizer.json")
    expect(cells(page, "input_ids")).to_have_text(["15496"])
    button(page, "Share").click()
    expect(page.locator(".tv-menu:visible")).to_contain_text("cannot carry uploaded files")


def test_a_large_batch_draws_only_what_is_in_sight_and_keeps_the_first_ids_as_text(app):
    texts = ["red green blue " * (3 * number + 30) for number in range(64)]
    page = app(BERT, texts, padding="max_length", truncation=True)
    first = " ".join(map(str, ids(run(BERT, texts[:1]))[0][:64]))
    assert page.locator(".tv-app *").count() < 4000
    page.locator(".tv-grid").evaluate("grid => grid.scrollTo(1e6, 1e6)")
    expect(page.locator(".tv-grid")).to_contain_text("text 64")
    expect(cells(page).last).to_have_text("[SEP]")
    button(page, "attention_mask").click()
    expect(page.locator("svg.tv-picture")).to_have_attribute("aria-label", re.compile("64 × 512"))
    mask = page.locator('[data-view="mask"]')
    eventually(lambda: mask.evaluate("mask => mask.scrollWidth <= mask.clientWidth"))
    assert first in page.locator("body").inner_text()


def test_a_long_run_of_padding_folds_and_opens(app):
    page = app(BERT, ["a"], padding="max_length", max_length=20)
    button(page, "13 padding").click()
    expect(cells(page)).to_have_count(20)


CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3).map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  return [...document.querySelectorAll(".tv-app *")].filter(hasText).map((node) => {
    const pair = [light(getComputedStyle(node).color), light(behind(node))];
    return [Math.max(...pair) / Math.min(...pair), node.className];
  });
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_meets_wcag_aa(app, scheme):
    texts = ["The answer was unbelievably helpful, but 🤗 \x07 it came three days too late.", "The reply"]
    keys = {"padding": True, "truncation": True, "max_length": 16}
    ratios = app(BERT, texts, options={"color_scheme": scheme}, **keys).evaluate(CONTRAST)
    assert {f"tv-cell tv-c{colour}" for colour in range(7)} <= {look for _, look in ratios}
    assert [each for each in ratios if each[0] < 4.5] == []


def test_a_reload_keeps_the_case(app):
    page = app(GPT2, ["a"], max_length=2)
    page.locator("textarea").first.fill("one two three")
    expect(cells(page)).to_have_text(["one", "·two"])
    page.reload()
    expect(cells(page)).to_have_text(["one", "·two"])
    expect(page.locator("textarea").first).to_have_value("one two three")


def test_removing_a_text_can_be_undone(app):
    page = app(BERT, ["a", "b"])
    button(page, "Remove text 1").click()
    button(page, "Undo").click()
    expect(page.get_by_label("Text 2", exact=True)).to_have_value("b")


def test_a_setting_that_the_checkpoint_cannot_serve_is_unset_in_one_click(app):
    page = app(BERT, ["a"], append_eos=True)
    button(page, "Unset append_eos").click()
    expect(cells(page)).to_have_text(["[CLS]", "a", "[SEP]"])


def test_a_long_text_is_drawn_in_blocks_that_lose_no_character(app):
    text = "".join(f"line {number} 🤗 of it\n" for number in range(400))
    page = app(GPT2, ["a"])
    page.locator("textarea").first.fill(text)
    blocks = page.locator('[data-view="texts"] .tv-block')
    expect(blocks.first).to_contain_text("line 1 ")
    expect(blocks.last).to_be_empty()
    for block in blocks.all():
        block.evaluate("(node) => node.scrollIntoView()")
        expect(block).not_to_be_empty()
    page.locator(".tv-chips, .tv-sign, .tv-counts").evaluate_all("extras => extras.forEach(each => each.remove())")
    assert "".join(blocks.all_text_contents()) == text


def test_the_readers_place_survives_a_redraw_but_not_another_case(app):
    page = app(BERT, [" ".join(f"word{number}" for number in range(60))])
    grid = page.locator(".tv-grid")
    button(page, "Why this split").click()
    for key in ("End", "ArrowLeft", "Enter"):
        grid.press(key)
    expect(page.locator(".tv-details")).to_contain_text("word59")
    position = int(re.search(r"position (\d+)", page.locator(".tv-status").inner_text())[1])
    grid.press("ArrowLeft")
    expect(page.locator(".tv-status")).to_contain_text(f"position {position - 1}")
    assert grid.evaluate("(node) => node.scrollLeft") > 0
    button(page, "Words").click()
    expect(cells(page, "word_ids").first).to_have_text("None")
    assert grid.evaluate("(node) => node.scrollLeft") == 0
