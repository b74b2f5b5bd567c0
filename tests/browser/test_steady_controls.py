"""Controls stay where the hand and the focus are, on a phone too."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.locators import box, button, cells

PHONE = {"viewport": {"width": 390, "height": 844}}
LONG = "the sky is blue and the sea is deep and the reply was late and the sky is blue again"
FITS = "(node) => node.scrollWidth <= node.clientWidth && node.scrollHeight <= node.clientHeight"


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide", "phone"])
def test_after_a_fix_the_focus_is_on_the_findings_and_undo_keeps_its_place(app, options):
    page = app("demo:bpe", ["Hi", LONG], padding=True, pad_fix="eos-as-pad", task="generate", options=options)
    page.locator(".tv-findings button.tv-button").first.press("Enter")
    expect(page.get_by_role("group", name="Findings")).to_be_focused()
    label = page.locator(".tv-undo > span")
    expect(label).to_contain_text("Applied")
    assert box(label)["width"] > 100
    assert label.evaluate(FITS)
    page.get_by_label("Text 1", exact=True).fill("sky")
    expect(label).to_have_text("Typed")
    places = [box(button(page, name)) for name in ("Undo", "Redo")]
    for name, shown in [("Undo", "Applied.*"), ("Undo", ""), ("Redo", "Applied.*"), ("Redo", "Typed")]:
        button(page, name).click()
        expect(label).to_have_text(re.compile(f"^{shown}$"))
        expect(button(page, name)).to_be_focused()
        assert [box(button(page, name)) for name in ("Undo", "Redo")] == places


def test_undo_keeps_its_place_in_a_lesson(app):
    page = app(path="learn?lesson=padding")
    page.locator(".tv-editor textarea").first.fill("sky")
    place = box(button(page, "Undo"))
    button(page, "Undo").click()
    expect(button(page, "Undo")).to_be_disabled()
    assert box(button(page, "Undo")) == place


def test_the_focus_stays_in_the_app_when_a_problem_is_mended(app):
    page = app("demo:none", ["sky"])
    button(page, "Use demo:bpe").press("Enter")
    expect(page.get_by_role("group", name="Findings")).to_be_focused()


@pytest.mark.parametrize("handle", [".tv-length-slider", ".tv-cut-line"])
def test_each_drag_of_max_length_over_windows_is_one_step(app, handle):
    page = app("demo:wordpiece", [LONG], max_length=12, truncation=True, return_overflowing_tokens=True)
    field, reached = page.get_by_role("spinbutton", name="max_length"), ["12"]
    expect(field).to_have_value("12")
    for _ in range(2):
        page.locator(handle).hover(position={"x": 4, "y": 8})  # It waits until the handle has stopped moving.
        at = box(page.locator(handle))
        x, y = at["x"] + at["width"] * (0.4 if len(reached) == 1 else 0.9), at["y"] + 8
        page.mouse.move(x, y)
        page.mouse.down()
        for step in range(1, 4):
            before = field.input_value()
            page.mouse.move(x - 55 * step, y)
            expect(field).not_to_have_value(before)
        page.mouse.up()
        expect(page.locator(".tv-previewing")).to_have_count(0)
        expect(field).to_have_value(page.locator(".tv-length-value").inner_text())
        reached.append(field.input_value())
    for value in reached[1::-1]:
        button(page, "Undo").click()
        expect(field).to_have_value(value)
    expect(button(page, "Undo")).to_be_disabled()


def test_on_a_phone_the_sidebar_can_be_closed_and_compares_tables_fit(app):
    page = app("demo:wordpiece", [LONG], path="compare", options=PHONE)
    page.get_by_test_id("stExpandSidebarButton").click()
    expect(button(page, "Share")).to_be_hidden()
    page.get_by_text("Compare on a data file").click()
    data = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"text,lang\nthe sky,en\nla mer,fr\n"}
    page.locator('[class*="st-key-data-upload"] input').set_input_files(data)
    expect(page.locator(".tv-rates table")).to_be_attached()
    page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    expect(button(page, "Share")).to_be_visible()
    for name in ("Counts", "Rates"):
        assert page.get_by_role("group", name=name).evaluate(FITS)


def test_a_click_on_a_token_opens_why_this_split_on_its_word(app):
    page = app("demo:wordpiece", ["the unbelievably late sky"], options={"viewport": {"width": 1200, "height": 600}})
    page.locator('.tv-details [data-k="t0.0"]').first.click()
    expect(button(page, "Token table")).to_have_attribute("aria-pressed", "true")
    cells(page).get_by_text("sky").click()
    expect(page.locator('[data-stage="Original"] .tv-piece')).to_have_text("sky")
    expect(page.locator('[data-stage="Tokens"]')).to_be_in_viewport()
    expect(page.locator(".tv-grid .tv-lit").first).to_have_text("sky")
    button(page, "Decoded").click()
    page.locator('[data-view] [data-k="t0.0"]').first.click()
    expect(page.locator('[data-stage="Original"] .tv-piece')).to_have_text("the")


@pytest.mark.parametrize("way", ["click", "tap"])
@pytest.mark.parametrize("view", [".tv-token", ".tv-grid .tv-cell"])
def test_a_chosen_token_stays_lit_when_the_page_is_drawn_again(app, way, view):
    page = app("demo:wordpiece", ["the late sky"], options={"has_touch": way == "tap"})
    getattr(page.locator(view, has_text="sky").first, way)()
    shown = page.locator('[data-stage="Original"] .tv-piece')
    expect(shown).to_have_text("sky")
    drawn = shown.element_handle()
    page.set_viewport_size({"width": 1300, "height": 900})
    page.wait_for_function("(node) => !node.isConnected", arg=drawn)
    expect(page.locator(".tv-token.tv-lit")).to_have_text("sky")


@pytest.mark.parametrize("rest", ["", "b>"])
def test_a_field_that_is_drawn_again_keeps_what_was_typed_and_the_caret(app, rest):
    page = app("demo:bpe", ["a", "a b"], path="fix-padding")
    field = page.get_by_label("The new token")
    field.fill("<a")
    drawn = field.element_handle()
    page.set_viewport_size({"width": 1300, "height": 900})
    page.wait_for_function("(node) => !node.isConnected", arg=drawn)
    page.keyboard.type(rest)
    page.keyboard.press("Enter")
    expect(cells(page.locator('[data-fix="add-pad"]')).nth(1)).to_have_text(f"<a{rest}")
