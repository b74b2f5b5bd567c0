from playwright.sync_api import expect

from tests.support.locators import button, cells, download
from tests.support.running import BERT, GPT2, SMOL


def test_drift_is_named_repaired_and_followed_on_every_page(app):
    page = app(SMOL, ["a\n\n1"], path="checkpoint")
    expect(page.locator(".tv-callout").first).to_contain_text("has 1 problem")
    expect(page.locator(".tv-differs")).to_contain_text("splits off each digit")
    assert "PreTrainedTokenizerFast" in download(page, button(page, "Download the diff").click).read_text()
    button(page, "Follow the file").click()
    expect(page.locator(".tv-callout").first).to_contain_text(f"With follow_file, {SMOL} has no problem")
    page.get_by_role("link", name="Explore").click()
    expect(cells(page, "input_ids")).to_have_text(["81", "1116", "33"])


def test_a_token_is_found_and_sent_to_explore(app):
    page = app(GPT2, ["a"], path="checkpoint")
    page.get_by_label("Search the vocabulary").press_sequentially("unbelievably")
    expect(page.locator(".tv-entry")).to_have_count(1)
    page.locator(".tv-entry").click()
    expect(cells(page)).to_have_text(["·unbelievably"])


def test_a_scan_lists_each_checkpoint_and_opens_one(app, copy_of, tmp_path):
    good, broken = copy_of("demo:wordpiece"), copy_of("demo:bpe")
    (broken / "tokenizer.json").write_text("{")
    page = app(BERT, ["a"], path="checkpoint")
    page.get_by_label("Folder to scan").fill(str(tmp_path))
    button(page, "Scan").click()
    expect(page.get_by_label("The scan").locator("tbody tr")).to_contain_text(["none", "cannot be checked"])
    button(page, str(good)).click()
    expect(page.locator(".tv-callout").first).to_contain_text(f"No problem was found in {good}")


def test_compare_lights_a_character_in_each_split_and_survives_a_failure(app, tab):
    page = app(BERT, ["a"], path="compare", compare=[{"checkpoint": "/no/such/folder"}, {"checkpoint": GPT2}])
    expect(page.locator("[data-problem]")).to_contain_text("neither a folder nor a Hub name")
    page.locator("textarea").first.fill("so unbelievably")
    page.locator(".tv-original", has_text="v").hover()
    expect(page.locator(".tv-chips.tv-shown")).to_have_text(["##va", "·unbelievably"])
    expect(page.locator(".tv-odd-boundary")).to_have_count(4)
    button(page, "Share").click()
    expect(tab(page.get_by_label("Link", exact=True).input_value()).locator(".tv-odd-boundary")).to_have_count(4)


def test_one_checkpoint_is_compared_with_its_tokenizer_json(app):
    page = app(SMOL, ["a\n\n1"], path="compare", compare=[{"checkpoint": SMOL}])
    page.get_by_text("as its tokenizer.json says").click()
    expect(page.locator(".tv-odd-boundary")).to_have_count(1)
    expect(page.locator(".tv-warning")).to_contain_text("split your texts differently")
    expect(page.locator(".tv-good")).to_have_count(0)
    page.get_by_role("button", name="Check SmolLM2").click()
    expect(page.locator(".tv-diff .tv-callout").first).to_be_visible(timeout=60_000)


def test_a_token_that_no_text_gives_alone_opens_as_its_id(app):
    page = app(BERT, ["a"], path="checkpoint")
    page.get_by_label("Search the vocabulary").fill("##ing")
    page.get_by_role("button", name="2075 ##ing").click()
    expect(cells(page, "input_ids")).to_have_text(["2075"])


def test_the_last_page_of_the_vocabulary_is_reached_and_bytes_read_as_their_character(app):
    page = app(GPT2, ["a"], path="checkpoint")
    page.get_by_label("Page", exact=True).fill("9999")
    page.get_by_label("Page", exact=True).press("Enter")
    expect(page.locator(".tv-entry").last).to_contain_text("50256")
    page.get_by_label("Search the vocabulary").fill("中")
    expect(page.locator(".tv-entry").first.locator("bdi")).to_have_text(["中", "ä¸Ń"])


def test_compare_measures_an_uploaded_file_by_its_language(app):
    page = app("demo:bpe", ["a"], path="compare")
    page.get_by_text("Compare on a data file").click()
    data = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"lang,text\nen,the sky\nde,der Himmel\n"}
    page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(data)
    expect(page.get_by_label("Rates").locator("tbody th")).to_have_text(["all rows", "", "en", "", "de", ""])
    page.get_by_label("Group by").select_option("")
    expect(page.get_by_label("Rates").locator("tbody tr")).to_have_count(2)
