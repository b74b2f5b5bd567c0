import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_dataset import give_path, open_page, upload
from tests.support.data_files import jsonl
from tests.support.locators import button
from tests.support.running import GPT2, SMOL, library

ALPACA = [{"instruction": "Name a fruit.", "output": "A plum. " * times} for times in (1, 20, 30)]
TURNS = [("user", "Hi"), ("assistant", "Hello there."), ("user", "More"), ("assistant", "Gladly.")]
CHATS = [{"messages": [{"role": role, "content": content} for role, content in TURNS]}] * 3
UPLOADER = '[data-testid="stMain"] [data-testid="stFileUploaderDropzoneInput"]'


def open_rows(app, checkpoint, rows):
    page = app(checkpoint, ["Hi"], path="dataset")
    expect(page.locator(".tv-survey")).to_contain_text("2,000 rows")
    upload(page, "rows.jsonl", jsonl(rows))
    return page


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def test_alpaca_rows_on_a_base_model_are_measured_in_a_plain_format_or_in_a_typed_one(app):
    page = open_rows(app, GPT2, ALPACA)
    problem, figures = page.locator("[data-problem]"), page.locator(".tv-survey")
    expect(problem).to_contain_text("under “Prompt format” below")
    expect(page.get_by_text("Prompt format: none yet")).to_be_visible()
    button(page, "Use a plain template").click()
    answer = ALPACA[-1]["output"]
    plain = f"user: Name a fruit.\nassistant: {answer}<|endoftext|>\n"
    expect(figures).to_contain_text(f"longest {len(library(GPT2)(plain).input_ids)} ")
    field = page.get_by_role("textbox", name="chat_template")
    field.fill("{% for m in messages %}### {{ m.role }}:\n{{ m.content }}\n\n{% endfor %}")
    button(page, "Measure with this template").click()
    typed = f"### user:\nName a fruit.\n\n### assistant:\n{answer}\n\n"
    expect(figures).to_contain_text(f"longest {len(library(GPT2)(typed).input_ids)} ")
    field.fill("{% for m in messages %}")
    button(page, "Measure with this template").click()
    expect(problem).to_contain_text("template")
    expect(figures).to_be_hidden()
    expect(field).to_have_value("{% for m in messages %}")
    button(page, "Remove it").click()
    expect(problem).to_contain_text("has no chat template")


def test_chats_with_two_cut_answers_each_count_as_rows_and_the_template_stays_folded(app):
    page = open_rows(app, SMOL, CHATS)
    expect(page.get_by_text("Prompt format: the checkpoint's chat template")).to_be_visible()
    expect(page.get_by_role("textbox", name="chat_template")).to_be_hidden()
    page.get_by_role("spinbutton", name="max_length").fill("5")
    expect(page.locator('[data-part="cut"]')).to_contain_text("3 rows with a cut answer")
    button(page, "Back to the sample").click()
    expect(page.get_by_text("Prompt format")).to_be_hidden()


def test_the_data_is_said_to_be_measured_only_while_it_is(app, tmp_path):
    page = open_page(app)
    (tmp_path / "big.txt").write_text("the reply was unbelievably late again\n" * 300_000)
    give_path(page, tmp_path / "big.txt")
    expect(page.get_by_text("The data is being measured")).to_be_visible()
    expect(button(page, "Download JSON")).to_be_disabled()
    expect(button(page, "Download JSON")).to_be_enabled(timeout=90_000)
    expect(page.get_by_text("The data is being measured")).to_have_count(0)


def test_a_wrong_number_in_any_field_gets_a_sentence_in_place_of_the_figures(app):
    page = open_page(app)
    upload(page, "a.csv", "text,n\nthe reply was late,1\nit came,2\n")
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
    cut, field = page.locator('[data-part="cut"]'), page.get_by_role("spinbutton", name="max_length")
    for typed, says in [("0", "“0”"), ("-5", "“-5”"), ("12.5", "“12.5”"), ("2", "from 3 (each row has 2 special")]:
        field.fill(typed)
        expect(page.locator('[data-part="refusal"]')).to_contain_text(says)
        expect(cut).to_be_hidden()
        expect(button(page, "Download JSON")).to_be_hidden()
        expect(page.locator(".tv-max-length")).to_have_count(0)
        expect(field).to_have_value(typed)
    field.fill("3")
    expect(cut).to_be_visible()
    expect(cut).to_contain_text("At max_length 3")
    for name, typed in [("batch_size", "0"), ("pad_to_multiple_of", "12.5"), ("Rows to", "-5"), ("header line", "x")]:
        field = page.get_by_role("textbox", name=name)
        enter(field, typed)
        expect(page.locator("[data-problem]")).to_contain_text(f"cannot be “{typed}”")
        expect(cut).to_be_hidden()
        expect(field).to_have_value(typed)
        enter(field, "")
        expect(cut).to_be_visible()


@pytest.mark.parametrize("sizes", [[200 * 10**6 + 1], [210 * 2**20, 10], [150 * 10**6] * 2])
def test_an_upload_over_the_limit_gets_a_sentence_and_none_of_it_is_measured(app, tmp_path, sizes):
    page = open_page(app)
    paths = [tmp_path / f"{at}.txt" for at in range(len(sizes))]
    for path, size in zip(paths, sizes, strict=True):
        with path.open("wb") as file:
            file.truncate(size)
    page.locator(UPLOADER).set_input_files(paths)
    expect(page.locator("[data-problem]")).to_contain_text("over the limit of 200 MB")
    expect(page.locator(".tv-survey")).to_be_hidden()
    expect(page.locator(UPLOADER)).to_have_value("")
    upload(page, "small.txt", "it came\n")
    expect(page.locator(".tv-survey")).to_contain_text("1 row ·")
    expect(page.locator("[data-problem]")).to_have_count(0)


def test_any_encoding_can_be_chosen_and_so_can_utf8_after_a_refusal(app):
    page = open_page(app)
    encoding, first_rows = page.get_by_role("combobox", name="encoding"), page.locator(".tv-first-rows")
    for name, text in [("mac-roman", "Le café était fermé."), ("cp852", "Zażółć gęślą jaźń.")]:
        upload(page, f"{name}.csv", f"text,n\n{text},1\n".encode(name))
        expect(first_rows).to_contain_text(f"{name}.csv")
        encoding.select_option(name)
        expect(first_rows).to_contain_text(text)
    for stray in (5, 900):
        lines = ["Le café était fermé.\n".encode()] * 1000
        lines[stray] = b"caf\xe9\n"
        upload(page, f"{stray}.txt", b"".join(lines))
        expect(page.locator("[data-problem]")).to_contain_text(re.compile(f"ine {stray + 1} "))
        encoding.select_option("utf-8")
        expect(page.locator(".tv-survey")).to_contain_text("999 rows ·")
