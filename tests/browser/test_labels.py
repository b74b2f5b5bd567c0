from playwright.sync_api import expect

from tests.support.locators import button, cells, pick
from tests.support.running import BERT, GPT2, T5


def test_tags_are_typed_beside_the_words_and_the_rows_stay_while_they_are_out_of_step(app):
    page = app(BERT, words=[["Ada", "Lovelace", "ran"]], max_length=5)
    button(page, "+ Add tags").click()
    expect(page.get_by_label("Tags 1")).to_have_value("O O O")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("B I")
    expect(page.locator("[data-problem]")).to_contain_text("Text 1 has 3 words and 2 tags")
    expect(cells(page)).to_have_count(5)
    page.keyboard.type(" O")
    expect(cells(page, "labels")).to_have_text(["-100", "1", "2", "-100", "-100"])
    expect(page.locator(".tv-tagged .tv-mark-lost")).to_have_text("O: cut")


def test_an_answer_is_selected_in_the_context_and_follows_an_edit(app):
    page = app(BERT, ["Who?"], pairs=["🤗 no, no way"])
    button(page, "+ Add answers").click()
    context = page.get_by_label("Second text 1")
    context.evaluate("(field) => (field.focus(), field.setSelectionRange(7, 12))")
    expect(page.locator(".tv-answer")).to_contain_text("“no wa”, characters 6–11, 2 tokensrow 1: start 7, end 8")
    expect(page.locator(".tv-answer")).to_contain_text("It ends inside a token")
    context.press("Home")
    page.keyboard.type("So ")
    expect(page.locator(".tv-answer")).to_contain_text("characters 9–14")
    page.get_by_label("Answer 1").fill("yes")
    expect(page.locator("[data-problem]")).to_contain_text("“yes” is not in the second text of pair 1")


def test_an_answer_keeps_the_chosen_occurrence_and_outlives_a_selection_that_is_typed_over(app):
    page = app(BERT, ["Where?"], pairs=["Paris is big. I live in Paris now."], answer_spans=[[24, 29]])
    context = page.get_by_label("Second text 1")
    context.evaluate("(field) => (field.focus(), field.setSelectionRange(0, 0))")
    page.keyboard.type("Oh, ")
    expect(page.locator(".tv-answer")).to_contain_text("“Paris”, characters 28–33")
    context.evaluate("(field) => field.setSelectionRange(20, 24)")
    expect(page.locator(".tv-answer")).to_contain_text("“live”")
    page.keyboard.type("worked")
    expect(page.locator(".tv-answer")).to_contain_text("“Paris”, characters 30–35")


def test_prompt_and_answer_become_source_and_target_on_an_encoder_decoder_and_back(app):
    page = app(GPT2, ["Say yes:"], completions=[" yes"], task="train", label_rule="mask")
    cells(page, "labels").nth(3).hover()
    expect(page.locator(".tv-predicts")).to_have_text(":")
    expect(page.locator(".tv-status")).to_contain_text("predicted at position 2")
    pick(page, T5)
    expect(page.get_by_label("Target 1")).to_have_value(" yes")
    expect(cells(page, "decoder_input_ids")).to_have_text(["0", "4273"])
    page.locator(".tv-target .tv-token").first.hover()
    expect(page.locator(".tv-lit:not(.tv-target *)")).to_have_count(0)
    pick(page, GPT2)
    expect(page.get_by_label("Answer 1")).to_have_value(" yes")
