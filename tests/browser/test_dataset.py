import json

from playwright.sync_api import expect

from tests.support.data_files import SAVED, TEXTS, expected, figures
from tests.support.locators import box, button, download
from tests.support.running import BERT, library


def upload(page, name, content):
    data = content.encode() if isinstance(content, str) else content
    page.locator('[data-testid="stMain"] [data-testid="stFileUploaderDropzoneInput"]').set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": data}
    )


def give_path(page, path):
    field = page.get_by_role("textbox", name="Or give a path")
    field.fill(str(path))
    field.press("Enter")


def open_page(app):
    page = app(BERT, ["Hi"], path="dataset")
    expect(page.get_by_text("A generated sample")).to_be_visible()
    expect(page.locator(".tv-survey")).to_contain_text("2,000 rows")
    return page


def test_the_list_of_rows_ends_above_the_python_and_the_timing_appears_under_it(server, tab):
    page = tab(server + "dataset")
    page.get_by_role("button", name="Time one-by-one").click(timeout=90_000)
    expect(page.get_by_text("a call for each took")).to_be_in_viewport(timeout=60_000)
    rows, python = (box(page.locator(part).last) for part in (".tv-row-list table", ".tv-code"))
    assert rows["y"] + rows["height"] < python["y"]


def test_a_cancelled_timing_keeps_the_lengths_and_can_be_run_again(app):
    page = open_page(app)
    upload(page, "long.txt", "the reply was unbelievably late again " * 30_000)
    expect(page.locator(".tv-survey")).to_contain_text("longest 300,002", timeout=60_000)
    page.get_by_role("button", name="Time one-by-one").click()
    expect(page.locator(".tv-working")).to_contain_text("Timing the calls")
    button(page, "Cancel").click()
    expect(page.locator(".tv-working")).to_be_hidden()
    page.get_by_role("button", name="Time one-by-one").click()
    expect(page.get_by_text("a call for each took")).to_be_visible(timeout=60_000)


def test_upload_move_max_length_and_open_the_longest_row(app):
    page = open_page(app)
    upload(page, "reviews.csv", SAVED["windows.csv"])
    expect(page.locator(".tv-survey")).to_contain_text(f"{len(TEXTS)} rows")
    expect(page.get_by_role("combobox", name="separator")).to_have_value("semicolon")
    expect(page.get_by_role("combobox", name="encoding")).to_have_value("cp1252 (detected)")
    lengths = list(map(len, library(BERT)(TEXTS)["input_ids"]))
    page.get_by_role("slider").fill("30")
    for _ in range(10):
        page.get_by_role("slider").press("ArrowLeft")
    cut = page.locator('[data-part="cut"]')
    expect(cut).to_contain_text("At max_length 20")
    expect(cut).to_contain_text(f"{sum(length > 20 for length in lengths)} rows cut")
    report = json.loads(download(page, button(page, "Download JSON").click).read_text())
    assert (figures(report), report["max_length"]) == (expected(BERT, TEXTS), 20)
    page.get_by_role("button", name="in Explore").first.click()
    expect(page.locator("textarea").first).to_have_value(TEXTS[lengths.index(max(lengths))])
    expect(page.locator('[data-code="text-truncated"]')).to_be_visible()
    page.get_by_role("link", name="Dataset").click()
    expect(cut).to_contain_text("At max_length 20")


def test_bad_data_and_cancelling_each_leave_the_page_usable(app, tmp_path):
    page = open_page(app)
    problem = page.locator("[data-problem]")
    for name, content, says in [
        ("empty.csv", "", "is empty"),
        ("picture.csv", b"\x89PNG\r\n\x1a\n\0\0\0", "is not text"),
    ]:
        upload(page, name, content)
        expect(problem).to_contain_text(says)
    upload(page, "both.csv", "a,b;c\nx,y;z\nu,v;w\n")
    expect(problem).to_contain_text("set the separator")
    page.get_by_role("combobox", name="separator").select_option("semicolon")
    expect(page.locator(".tv-survey")).to_contain_text("2 rows")
    (tmp_path / "a.csv").write_text("text,n\nhello,1\n")
    (tmp_path / "b.csv").write_text("body,n\nhello,1\n")
    give_path(page, tmp_path)
    expect(page.locator('[data-code="data-left-out"]')).to_contain_text("no column “text”")
    (tmp_path / "big.txt").write_text("the reply was unbelievably late again\n" * 3_000_000)
    give_path(page, tmp_path / "big.txt")
    expect(page.locator(".tv-working")).to_contain_text("a second")
    button(page, "Cancel").click()
    expect(page.locator(".tv-working")).to_contain_text("Cancelled")
    button(page, "Back to the sample").click()
    expect(page.locator(".tv-survey")).to_contain_text("2,000 rows")
    expect(problem).to_have_count(0)
