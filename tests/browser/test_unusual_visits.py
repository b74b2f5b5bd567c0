"""The search, the lessons and the pictures, with inputs that are near the usual ones."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_errors import searching
from tests.browser.test_reloads import expect_the_upload, upload_tokenizer
from tests.support.driving import serve_command, serving
from tests.support.locators import button
from tests.support.processors import SMOLVLM, picture, said
from tests.tracebacks.wordings import ALIKE, WORDINGS
from tokviz.tracebacks.known import KNOWN_ERRORS

RETOLD = {
    "tokenizer has no pad token": "“Asking to pad” raises",
    "chat template is missing": "There is no chat template",
    "image tokens mismatched with the features": "Image features and tokens do not match",
    "can't create tensors": "I padded, and still get no tensor",
}
MISTYPED = "## Question\n```yaml\nanswer: rows[0].{}\n```\n## Answer\n"


def test_an_error_is_found_in_another_versions_words_and_in_the_readers_own(app):
    page = app("demo:bpe", ["the"])
    field, found = searching(page)
    printed = {query: title for title, queries in WORDINGS.items() for query in queries}
    for query, title in (RETOLD | printed).items():
        field.fill(query)
        expect(found.filter(has_text=title)).to_have_count(1)
    field.fill("batch size > 1")
    expect(found).to_have_text(["My classifier takes no batch"])
    field.fill("chat template is missing")
    expect(page.locator(".tv-outcome")).to_contain_text("These are the nearest.")
    for query in (*ALIKE, "IndexError: list index out of range", "wandb login failed"):
        field.fill(query)
        expect(found).to_have_count(0)


def test_a_cut_picture_has_its_fix_on_the_first_screen_and_is_folded_in_who_sees_whom(app):
    page = app(**next(error.case for error in KNOWN_ERRORS if error.shows == "image-tokens-mismatch"))
    fix = page.locator('[data-code="image-tokens-mismatch"] .tv-button').first
    expect(fix).to_be_in_viewport(timeout=90_000)
    page = app(SMOLVLM, chats=[[said("user", picture(500, 900), "What is it?")]])
    button(page, "Who sees whom").click(timeout=90_000)
    square = page.locator('[data-view="attention"]')
    expect(square.locator(".tv-image-run text")).to_have_text(["image, 832 tokens"] * 2)
    expect(square.get_by_text("What", exact=True)).to_have_count(2)
    expect(page.locator(".tv-aside")).to_contain_text("That was not checked.")
    expect(page.locator(".tv-weights")).to_contain_text("only its size")
    square.locator(".tv-image-run text").first.click()
    expect(square.locator(".tv-image-run text")).to_have_text(["image, 768 tokens"])


def test_the_padding_beside_a_picture_does_not_bury_a_short_rows_words(app):
    page = app(SMOLVLM, chats=[[said("user", "Hello")], [said("user", picture())]], padding=True)
    button(page, "Who sees whom").click(timeout=90_000)
    for named in ("Hello", "padding, "):
        expect(page.locator('[data-view="attention"] text', has_text=named)).to_have_count(2)


@pytest.fixture(scope="module")
def classroom(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons")
    questions = "".join(map(MISTYPED.format, ("lenght", "paddin", "frist")))
    (folder / "a.md").write_text(f"---\ntitle: A\ncase: {{checkpoint: 'demo:bpe', texts: [a]}}\n---\n{questions}")
    with serving(serve_command("--shared", "--lessons", folder), HF_HUB_OFFLINE="1") as (address, log, _):
        yield address
        assert "Traceback" not in log()


def test_a_teachers_mistakes_take_one_box_and_a_lessons_upload_outlasts_a_reload(classroom, tab):
    page = tab(classroom + "learn?lesson=offsets")
    expect(page.locator(".tv-question")).to_be_visible(timeout=90_000)
    expect(page.get_by_text("Mistake in a lesson")).to_have_count(1)
    expect(page.locator("details", has_text="2 more")).to_contain_text("did you mean first?")
    upload_tokenizer(page)
    expect(page.locator(".tv-undo")).to_contain_text("upload:files")
    page.get_by_label("Text 1", exact=True).fill("the red sky")
    expect(page.locator(".tv-undo")).to_contain_text("Typed")
    page.reload()
    expect_the_upload(page)
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("the red sky")
    neighbour = page.context.new_page()
    neighbour.goto(page.url)
    expect(neighbour.get_by_label("Text 1", exact=True)).to_have_value("red tokenizer", timeout=90_000)
