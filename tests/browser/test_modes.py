from playwright.sync_api import expect

from tests.support.locators import button, cells, choose
from tests.support.running import BERT, CHINESE, GPT2, ROBERTA, SMOL


def test_pairs_show_both_texts_and_what_each_strategy_cuts(app):
    page = app(BERT, ["a b"], max_length=7)
    button(page, "Pairs").click()
    page.get_by_label("First text 1").fill("a b c")
    page.get_by_label("Second text 1").fill("d e f")
    expect(page.locator(".tv-token.tv-cut")).to_have_text(["c", "f"])
    expect(cells(page, "token_type_ids")).to_have_text(list("0000111"))
    expect(cells(page, "sequence_ids")).to_have_text(["None", "0", "0", "None", "1", "1", "None"])
    button(page, "only_second").click()
    expect(page.locator(".tv-token.tv-cut")).to_have_text(["e", "f"])


def test_each_mode_keeps_what_was_typed_and_shows_no_other_modes_controls(app):
    page = app(SMOL, ["mine"])
    button(page, "Chat").click()
    page.get_by_label("Content of message 1").fill("my chat")
    expect(page.locator(".st-key-setting-add_generation_prompt")).to_be_visible()
    button(page, "Texts").click()
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("mine")
    expect(page.locator(".st-key-setting-add_generation_prompt")).to_have_count(0)
    button(page, "Chat").click()
    expect(page.get_by_label("Content of message 1")).to_have_value("my chat")


def test_windows_are_bands_and_a_shared_token_lights_in_both_rows(app):
    page = app(BERT, ["a b c d e"], max_length=5, stride=1, return_overflowing_tokens=True)
    overlap = page.locator('.tv-banded[data-windows="2"] .tv-token')
    expect(overlap).to_have_text(["c"])
    overlap.hover()
    expect(page.locator('.tv-lit[data-field="tokens"]')).to_have_text(["c", "c"])
    expect(page.locator(".tv-grid")).to_contain_text("row 2 (text 1)")


def test_a_chat_is_typed_pasted_and_shared(app, tab):
    page = app(SMOL, chats=[[{"role": "user", "content": "Hi"}]])
    button(page, "+ Add message").click()
    page.keyboard.type("Hello")
    expect(page.locator(".tv-content")).to_have_text(["Hi", "Hello"])
    button(page, "Paste JSON").click()
    page.get_by_label("Chat as JSON").fill('[{"role": "user",\n"content" "<b>x</b>"}]')
    button(page, "Use this chat").click()
    expect(page.locator(".tv-menu:visible")).to_contain_text("line 2, column 11")
    page.get_by_label("Chat as JSON").fill('[{"role": "user",\n"content": "<b>x</b>"}]')
    button(page, "Use this chat").click()
    expect(page.locator(".tv-content")).to_have_text(["<b>x</b>"])
    choose(page, "add_generation_prompt", "on")
    expect(page.locator(".tv-template-text").last).to_contain_text("assistant")
    button(page, "Share").click()
    other = tab(page.get_by_label("Link", exact=True).input_value())
    expect(other.locator(".tv-template-text").last).to_contain_text("assistant")


def test_a_checkpoint_without_a_template_offers_one_and_an_error_names_its_line(app):
    page = app(GPT2, chats=[[{"role": "user", "content": "Hi"}]])
    button(page, "Use a plain template").click()
    expect(page.locator(".tv-rendered")).to_contain_text("user: Hi")
    page.get_by_label("chat_template", exact=True).fill("{{ x }}\n{% endfor %}")
    expect(page.locator("[data-problem]")).to_contain_text("line 2")
    page.get_by_label("chat_template", exact=True).fill("{{ x }}")
    page.get_by_label("chat_template_kwargs").fill('{"x": "yes"}')
    expect(cells(page)).to_have_text(["yes"])


def test_prompt_and_answer_marks_the_boundary_and_what_is_learned(app):
    page = app(GPT2, ["Answer: "], completions=["yes"], task="train", label_rule="answer", append_eos=True)
    expect(page.locator(".tv-boundary")).to_have_count(1)
    button(page, "Move the space to the answer").click()
    expect(page.get_by_label("Answer 1")).to_have_value(" yes")
    expect(page.locator(".tv-learned")).to_have_text(["yes", "<|endoftext|>"])
    expect(page.locator(".tv-counts")).to_have_text("4 tokens · 2 learned")


def test_words_show_word_ids_and_the_prefix_space_fix(app):
    page = app(ROBERTA, words=[["a"]])
    page.get_by_label("Words 1").fill("The red fox")
    button(page, "Set add_prefix_space").click()
    expect(cells(page)).to_have_text(["<s>", "·The", "·red", "·fox", "</s>"])
    expect(cells(page, "word_ids")).to_have_text(["None", "0", "1", "2", "None"])


def test_an_unknown_word_is_added_in_one_click(app):
    page = app(CHINESE, ["我爱NLP"])
    button(page, "Add “NLP” as a token").click()
    expect(page.locator(".tv-addition")).to_contain_text("new id 21128")
    button(page, "Resize the embeddings…").click()
    expect(page.locator(".tv-advice")).to_contain_text("resize_token_embeddings")


def test_a_pasted_batch_is_decoded_and_mended_and_a_shortened_one_is_kept(app):
    page = app(BERT, ["a"])
    button(page, "Paste ids").click()
    field = page.get_by_label("The batch", exact=True)
    field.fill("tensor([[101, 1037, ..., 0]])")
    expect(page.locator("[data-problem]")).to_contain_text("print it whole")
    expect(field).to_have_value("tensor([[101, 1037, ..., 0]])")
    field.fill("{'input_ids': tensor([[101, 1037, 102, 0]], device='cuda:0')}")
    expect(cells(page)).to_have_text(["[CLS]", "a", "[SEP]", "[PAD]"])
    button(page, "Use the right mask").click()
    expect(cells(page, "attention_mask")).to_have_text(list("1110"))


def test_answer_labels_carry_over_between_the_modes_that_have_answers(app):
    page = app(SMOL, chats=[[{"role": "user", "content": "a"}]], task="train", label_rule="answer")
    button(page, "Prompt + answer").click()
    expect(page.locator(".tv-learned").first).to_have_text("Yes")
