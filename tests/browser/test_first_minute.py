from playwright.sync_api import expect

from tests.support.driving import eventually
from tests.support.locators import box, button, cells, choose
from tests.support.running import BERT, library

TEXTS = ["The reply", "The answer was unbelievably late."]


def row_ids(length):
    rows = library(BERT)(TEXTS, padding="max_length", truncation=True, max_length=length)["input_ids"]
    return [str(id) for row in rows for id in row]


def test_an_unset_setting_shows_what_holds_and_why(app):
    page = app(BERT, TEXTS, max_length=8)
    expect(page.locator(".tv-about")).to_contain_text("the model receives")
    expect(page.locator(".st-key-setting-truncation")).to_contain_text("longest_first, from max_length")
    expect(page.locator(".st-key-setting-padding_side")).to_contain_text("right, from the tokenizer")
    choose(page, "padding_side", "left")
    expect(page.locator(".st-key-setting-padding_side")).not_to_contain_text("from the tokenizer")


def test_on_a_wide_screen_a_setting_and_what_holds_share_a_line(app):
    page = app(BERT, TEXTS)
    page.set_viewport_size({"width": 1440, "height": 900})
    short, long = (page.locator(f".st-key-setting-{key} label").first for key in ("padding", "truncation_side"))
    expect(long).to_contain_text("from the tokenizer")
    eventually(lambda: box(long)["height"] == box(short)["height"], 5)


def test_the_cut_line_previews_without_the_server_and_ends_on_the_librarys_answer(app):
    page = app(BERT, TEXTS, padding=True)
    line, target = box(page.locator(".tv-cut-line")), box(cells(page).nth(6))
    page.mouse.move(line["x"] + 8, line["y"] + 40)
    page.mouse.down()
    page.mouse.move(target["x"], line["y"] + 40, steps=6)
    expect(cells(page, "input_ids")).to_have_text(row_ids(6))
    expect(button(page, "Undo")).to_have_count(0)
    page.mouse.up()
    expect(page.locator('[data-code="text-truncated"]')).to_be_visible()
    expect(page.locator(".tv-previewing")).to_have_count(0)
    expect(cells(page, "input_ids")).to_have_text(row_ids(6))
    expect(page.get_by_role("spinbutton", name="max_length")).to_have_value("6")
    button(page, "Undo").click()
    expect(page.locator(".tv-length-value")).to_have_text("unset")


def test_the_slider_follows_the_keyboard_and_the_number(app):
    page = app(BERT, TEXTS, padding="max_length", truncation=True, max_length=10)
    slider, number = (page.get_by_role(role, name="max_length") for role in ("slider", "spinbutton"))
    for _ in range(3):
        slider.press("ArrowRight")
    expect(number).to_have_value("13")
    expect(cells(page, "input_ids")).to_have_text(row_ids(13))
    number.fill("5")
    number.press("Enter")
    expect(slider).to_have_value("5")


def test_the_table_has_no_padding_and_no_column_that_says_nothing(app):
    page = app(BERT, ["The reply"], padding="max_length", max_length=9)
    expect(page.get_by_role("columnheader")).to_have_text(["position", "token", "id", "offsets", "source", "word"])
    expect(page.locator(".tv-table-body .tv-record")).to_have_count(4)


def test_each_mask_is_switched_by_itself_and_a_line_lights_its_token(app):
    page = app("demo:bpe", ["a", "the sky"], padding=True, padding_side="left", pad_fix="eos-as-pad")
    button(page, "See what the mask does").click()
    page.locator(".tv-attention rect.tv-on").last.hover()
    expect(page.locator(".tv-token.tv-lit")).to_have_text("a")
    for mask in ("padding", "causal"):
        expect(page.locator(f"rect.tv-by-{mask}").first).to_be_attached()
        page.get_by_label(f"{mask} mask").uncheck()
        expect(page.locator(f"rect.tv-by-{mask}")).to_have_count(0)


def test_copy_stands_beside_the_code(app):
    page = app(BERT, TEXTS, options={"viewport": {"width": 720, "height": 450}})
    button(page, "Python").press("Enter")
    code, copy = box(page.locator(".tv-code pre")), box(button(page, "Copy"))
    assert code["x"] + code["width"] <= copy["x"]
