"""Starting from an error message."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_access import AXE, OVERFLOWS, SERIOUS
from tests.cli.test_tracebacks import BATCHES, FRAMES, KNOWN, TITLE, UNKNOWN
from tests.support.driving import require
from tests.support.locators import button, cells
from tokviz.tracebacks.known import KNOWN_ERRORS


def searching(page):
    """The field, and the titles that it finds."""
    button(page, "Examples").click()
    return page.get_by_role("searchbox", name="Search the examples"), page.locator(
        ":popover-open .tv-item > :first-child"
    )


def test_a_few_words_or_a_whole_traceback_find_the_example(app):
    page = app("demo:bpe", ["the"])
    field, found = searching(page)
    expect(field).to_be_focused()
    for error in KNOWN_ERRORS:
        for query in (FRAMES + error.message, " ".join(error.message.split()[1:5])):
            field.fill(query)
            expect(found.filter(has_text=error.title)).to_have_count(1)
    for text, title in KNOWN.values():
        field.fill(text[-2000:])
        expect(found.filter(has_text=title.strip("“”"))).to_have_count(1)
    field.fill("size of tensor a (731) must")
    expect(found).to_have_text(["A tensor's size must match 512"])
    field.fill("json brac")
    expect(found).to_have_text(["My JSON comes back without braces"])
    for text in UNKNOWN:
        field.fill(text)
        expect(page.locator(".tv-outcome")).to_contain_text("No example matches. To see what your own model was given")
        expect(found).to_have_count(0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_a_found_example_opens_broken_and_one_click_mends_it(app, scheme, width):
    require(AXE.exists(), "axe-core with `npm install`")
    page = app("demo:bpe", ["the"], options={"color_scheme": scheme, "viewport": {"width": width, "height": 900}})
    page.add_script_tag(path=AXE)
    field, _ = searching(page)
    for query in ("no such words", "right-padding was detected"):
        field.fill(query)
        assert page.evaluate(SERIOUS) == []
    field.press("Enter")
    fault = page.locator('[data-code="right-padded-generation"]')
    expect(fault).to_be_visible(timeout=90_000)
    expect(field).to_be_hidden()
    expect(page.locator(".tv-raises")).to_contain_text("right-padding was detected!")
    assert (page.evaluate(SERIOUS), page.evaluate(OVERFLOWS)) == ([], False)
    fault.locator(".tv-button").first.click()
    expect(fault).to_have_count(0)
    expect(page.locator(".tv-raises")).to_have_count(0)


def test_a_traceback_in_paste_ids_leads_to_its_example_and_is_not_lost(app):
    page = app("demo:bpe", batch={"input_ids": [[5]]})
    field, problem = page.get_by_label("The batch", exact=True), page.locator("[data-problem]")
    field.fill(UNKNOWN[0])
    expect(problem).to_contain_text("makes no guess. To see what your own model was given, run: tokviz run")
    expect(problem.get_by_role("button")).to_have_count(0)
    field.fill("Unable to create tensor")
    expect(problem.get_by_role("button")).to_have_text(["Example: I padded, and still get no tensor"])
    field.fill(FRAMES + BATCHES)
    button(page, f"Example: {TITLE}").click()
    expect(page.locator('[data-code="model-pad-unset"]')).to_be_visible(timeout=90_000)
    button(page, "Undo").click()
    expect(field).to_have_value(FRAMES + BATCHES)


def test_paste_ids_takes_logged_items(app):
    page = app("demo:bpe", batch={"input_ids": [[5]]})
    page.get_by_label("The batch", exact=True).fill(
        "[rank0]: INFO:root:dict_items([('input_ids', tensor([[70, 71]]))])"
    )
    expect(cells(page, "input_ids")).to_have_text(["70", "71"])
