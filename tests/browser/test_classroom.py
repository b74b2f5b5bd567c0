"""A class on one server: a teacher's lessons, and a second student who sees what the first one saw."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.driving import eventually, serve_command, serving
from tests.support.locators import box, button, pick
from tokviz.case import Case
from tokviz.case.links import to_link
from tokviz.checkpoints.reference import DEMOS
from tokviz.lessons.catalog import catalog
from tokviz.ui.pages import PAGES

LESSON = """---
title: Mine
case: {checkpoint: 'demo:wordpiece', texts: [the sky is blue], add_special_tokens: false}
---
## Question
```yaml
answer: texts[0].tokens
```
Name a token.
## Answer
## Question
```yaml
answer: width / 2
```
What is half?
## Answer
## Question
```yaml
answer: rows[0].lenght
```
## Answer
"""
ENLARGED_OUT_OF_SIGHT = """() => [...document.querySelectorAll(".tv-exhibit .tv-scroller")]
  .some((view) => view.currentCSSZoom > 1 && view.scrollWidth > view.clientWidth + 1)"""


@pytest.fixture(scope="module")
def classroom(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons")
    tokenizer = shutil.copytree(DEMOS["demo:bpe"], folder / "tokenizer")
    (folder / "mine.md").write_text(LESSON)
    (folder / "local.md").write_text(LESSON.replace("demo:wordpiece", str(tokenizer)).replace("lenght", "length"))
    with serving(serve_command("--shared", "--lessons", folder), HF_HUB_OFFLINE="1") as (address, log, _):
        yield address, log, folder
        assert "Traceback" not in log()


def unseen_tokenizer(tmp_path):
    return str(shutil.copytree(DEMOS["demo:bpe"], tmp_path / "unseen"))


def words(view):
    """Dataset says how fast it was, which is a measurement."""
    return re.sub(r"[\d,]+ rows a second", "", view.inner_text())


def settled(page, name):
    expect(page.get_by_role("combobox", name="Checkpoint").first).to_be_visible()
    expect(page.locator(".st-key-facts")).to_contain_text(name)
    expect(page.locator(".tv-loading, .tv-app [inert]")).to_have_count(0)
    expect(page.locator('[data-test-script-state="notRunning"]')).to_be_attached()


@pytest.mark.parametrize("name", sorted(PAGES.keys() - {"learn"}))
def test_a_page_is_the_same_for_the_first_visitor_and_the_second(server, tab, tmp_path, name):
    keys = {"texts": ["a", "the sky"], "padding": True, "compare": [{"checkpoint": "demo:wordpiece"}]}
    case = Case.from_dict({"checkpoint": unseen_tokenizer(tmp_path), **keys})
    shown = []
    for _ in range(2):
        page = tab(to_link(case, server + ("" if name == "explore" else name.replace("_", "-"))))
        page.locator(".tv-app").wait_for(timeout=90_000)
        settled(page, "no PAD")
        shown.append(page)
    cold, warm = (page.locator('[data-testid="stAppViewContainer"]') for page in shown)
    eventually(lambda: words(cold) == words(warm), 30)


@pytest.mark.parametrize(
    ("lesson", "note"), [("padding", "given one with eos-as-pad"), ("chat-templates", "a plain one")]
)
def test_every_student_gets_the_stand_in_each_time(app, tmp_path, lesson, note):
    name, pictures = unseen_tokenizer(tmp_path), set()
    first, second = (app(path=f"learn?lesson={lesson}") for _ in range(2))
    for page in (first, first, second):
        pick(page, name)
        expect(page.get_by_text(note)).to_be_visible()
        pictures.add(page.locator(".tv-exercise").inner_text())
        button(page, "Start over").click()
        expect(page.get_by_text(note)).to_have_count(0)
    assert len(pictures) == 1


def test_a_released_link_to_a_lesson_with_vowel_signs_in_its_name_still_opens(classroom, tab):
    address, _, folder = classroom
    (folder / "पाठ.md").write_text(LESSON.replace("lenght", "length").replace("Name a token", "Say a token"), "utf-8")
    page = tab(address + "learn?lesson=प-ठ")
    expect(page.locator(".tv-question")).to_contain_text("Say a token", timeout=90_000)


def test_a_teachers_answers_are_graded_and_a_mistyped_name_is_the_lessons(classroom, tab):
    address, log, _ = classroom
    page = tab(address + "learn?lesson=mine")
    for asks, typed in (("Name a token", "sky"), ("What is half", "2")):
        expect(page.locator(".tv-question")).to_contain_text(asks, timeout=90_000)
        page.get_by_label("Your prediction").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".tv-verdict")).to_contain_text("Right")
        button(page, "Next question").click()
    expect(page.get_by_text("This question has a mistake")).to_contain_text("did you mean length?")
    expect(page.get_by_text("“mine.md”: In question 3")).to_be_visible()
    assert "“mine.md”: In question 3" in log()


def test_saving_a_lesson_keeps_what_a_student_has_typed(classroom, tab):
    address, _, folder = classroom
    page = tab(address + "learn?lesson=mine")
    page.get_by_label("Text 1", exact=True).fill("red sky", timeout=90_000)
    expect(page.locator(".tv-undo")).to_contain_text("Typed")
    (folder / "mine.md").write_text(LESSON.replace("Name a token.", "Name a token, any one."))
    button(page, "Just show me").click()
    expect(page.locator(".tv-question")).to_contain_text("any one")
    expect(page.locator(".tv-verdict")).to_contain_text("red or sky")
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("red sky")


def test_a_lesson_on_the_teachers_folder_names_allow(classroom, tab):
    address, log, _ = classroom
    expect(tab(address + "learn?lesson=local").get_by_text("tokviz serve --allow")).to_be_visible(timeout=90_000)
    assert "tokviz serve --allow" in log()


def test_lesson_1_asks_about_a_whole_word_in_hindi_and_has_one_picker(app):
    page = app(path="learn")
    field = page.get_by_label("Text 1", exact=True)
    expect(page.locator(".tv-question")).to_be_visible()
    place = box(field)["y"]
    field.fill("मैं हिन्दी बोलता हूँ")
    expect(page.locator(".tv-question code")).to_have_text("हिन्दी")
    expect(page.locator(".tv-controls")).to_have_count(0)
    assert box(field)["y"] == place


def test_the_picture_and_the_question_fill_the_first_screen_of_every_question(app):
    page = app(path="learn")
    for lesson in catalog().lessons.values():
        for number in range(len(lesson.questions)):
            for press in (page.locator(".tv-predicting button").last, page.locator(".tv-onward button").first):
                press.wait_for(timeout=90_000)
                expect(press).to_be_in_viewport(ratio=0.99)
                question = box(page.locator(".tv-question"))
                assert question["y"] + question["height"] > 740, (lesson.name, number)
                eventually(lambda: not page.evaluate(ENLARGED_OUT_OF_SIGHT), seconds=10)
                press.click()
