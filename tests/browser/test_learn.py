import sys

from playwright.sync_api import expect

from tests.support.driving import serving
from tests.support.locators import box, button, cells
from tests.support.running import BERT, GPT2
from tokviz.lessons.catalog import catalog


def test_a_learner_predicts_changes_a_control_and_opens_the_case_in_explore(app):
    page = app(path="learn?lesson=padding")
    expect(page.locator(".tv-counts")).to_have_text(["4 tokens", "8 tokens"])
    expect(cells(page)).to_have_count(0)
    page.get_by_label("Your prediction").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".tv-verdict")).to_have_text("You said “3”. The answer is: 4.")
    expect(page.locator(".tv-grid .tv-padding")).to_have_count(4)
    page.get_by_label("Text 1", exact=True).fill("It was **good**")
    expect(page.locator(".tv-verdict")).to_contain_text("After your change it is: 1.")
    button(page, "false").click()
    expect(page.locator(".tv-question")).to_contain_text("no rectangle")
    button(page, "Open in Explore").click()
    expect(page.locator('[data-code="ragged-batch"]')).to_be_visible()
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("It was **good**")


def test_a_finding_leads_to_its_lesson_and_the_case_is_kept_over_a_reload_there(app):
    page = app(GPT2, ["My own text"], padding=True)
    button(page, "Learn why").click()
    expect(page.get_by_role("heading", name="No PAD token")).to_be_visible()
    assert page.url.endswith("learn?lesson=no-pad-token")
    page.reload()
    button(page, "It raises an error").click()
    expect(page.locator(".tv-verdict")).to_contain_text("Right")
    page.get_by_role("link", name="Explore").click()
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("My own text")


def test_with_no_network_every_lesson_runs_on_the_demos_beside_a_teachers_lesson(tab, tmp_path):
    (tmp_path / "broken.md").write_text("No settings here")
    lesson = (
        "---\ntitle: Mine\ncase: {checkpoint: 'demo:bpe', texts: [a]}\nanswer: width\n---\n## Question\n## Answer\nDone"
    )
    (tmp_path / "mine.md").write_text(lesson)
    command = [sys.executable, "-m", "tokviz.cli", "serve", "--lessons", str(tmp_path), "--port"]
    with serving(command, HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1") as (address, log, _):
        page = tab(address + "learn")
        expect(page.get_by_text("so this runs on the small demo:wordpiece")).to_be_visible(timeout=90_000)
        expect(page.get_by_text("“broken.md”: It does not start with its settings")).to_be_visible()
        for _ in range(sum(len(lesson.questions) for name, lesson in catalog().lessons.items() if name != "pictures")):
            page.locator(".tv-question:not(:has(.tv-verdict)) button").last.click()
            expect(page.locator(".tv-verdict")).to_be_visible()
            expect(page.locator("[data-problem]")).to_have_count(0)
            page.get_by_role("button", name="Next ").click()
        # No demo has a processor.
        expect(page.locator(".tv-app")).to_contain_text("a checkpoint that takes pictures")
        page.get_by_test_id("stSidebar").get_by_text("Mine").click()
        button(page, "Just show me").click()
        expect(page.locator(".tv-question")).to_contain_text("The answer is: 1.Done")
        assert "broken.md" in log()
        assert "Traceback" not in log()


def test_large_type_is_remembered_and_keeps_the_pointer_true(app):
    page = app(BERT, ["one two three four five six"])
    usual = box(cells(page).first)["height"]
    button(page, "Aa: large type").click()
    page.reload()
    assert box(cells(page).first)["height"] > 1.3 * usual
    button(page, "attention_mask").click()
    page.locator(".tv-bit1").nth(6).hover()
    expect(page.locator(".tv-status")).to_contain_text("six")


def test_why_this_split_walks_a_word_and_follows_a_click_far_into_the_text(app):
    page = app(GPT2, ["tokenizing " + "a " * 100 + "lower"])
    button(page, "Why this split").click()
    expect(page.locator('[data-stage="Tokens"] .tv-piece')).to_have_text(["token", "izing"])
    button(page, "From the start").click()
    button(page, "Forward").click()
    expect(page.locator(".tv-walk [role=status]")).to_contain_text("“i” + “n” has the lowest rank")
    button(page, "Back").click()
    expect(page.locator(".tv-box:visible")).to_have_text(list("tokenizing"))
    page.locator(".tv-token", has_text="lower").click()
    expect(page.locator('[data-stage="Tokens"] .tv-piece')).to_have_text(["Ġlower"])
    page.get_by_label("Text 1", exact=True).fill("ab" * 5000)
    expect(page.locator('[data-stage="Model"]')).to_contain_text("over the limit of 500")


def test_the_browsers_back_returns_to_each_question_the_first_included(app):
    page = app(path="learn")
    for asks in ("Will decoding", "At which character"):
        page.locator(".tv-question button").last.click()
        page.get_by_role("button", name="Next ").click()
        expect(page.locator(".tv-question")).to_contain_text(asks)
    for asks in ("Will decoding", "How many ids"):
        page.go_back()
        expect(page.locator(".tv-question")).to_contain_text(asks)
    shown, question = (box(page.locator(name)) for name in (".tv-exhibit", ".tv-question"))
    assert shown["y"] + shown["height"] <= question["y"]


def test_a_learner_types_lines_and_merges_until_the_trainer_agrees(app):
    page = app(path="learn?lesson=bpe-training&question=2")
    page.get_by_label("Text 1", exact=True).fill("low low\nlot")
    vocabulary = page.get_by_label("The vocabulary").locator(".tv-unit")
    expect(vocabulary).to_have_text(list("lotw"))
    button(page, "Merge").click()
    expect(vocabulary).to_have_text([*"lotw", "lo"])
    button(page, "To the end").click()
    expect(vocabulary).to_have_text([*"lotw", "lo", "low"])
    expect(page.get_by_text("learns the same merges")).to_be_visible()
