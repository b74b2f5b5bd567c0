"""Uploads outlast a reload of their tab, and reach nobody else."""

import json

import pytest
from playwright.sync_api import expect

from tests.released.recording_1 import recording
from tests.support.driving import eventually, serve_command, serving
from tests.support.locators import cells
from tokviz import Case
from tokviz.case.links import to_link
from tokviz.checkpoints import DEMOS

FILES = sorted(DEMOS["demo:bpe"].iterdir())
DATA = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"text,other\nthe sky,a b\nthe sea,c d\n"}
DATA_UPLOADER = '[class*="st-key-data-upload"] input'
GRACE_SECONDS = 12


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="module")
def shared(browser, folder):
    options = {"TMPDIR": str(folder), "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(GRACE_SECONDS)}
    with serving(serve_command("--shared", "--checkpoint", "demo:wordpiece"), **options) as (address, log, _):
        yield address
        assert "Traceback" not in log()


def upload_tokenizer(page, files=FILES):
    page.get_by_text("Revision, upload, versions").click(timeout=90_000)
    page.locator(".st-key-upload input").set_input_files(files)


def expect_the_upload(page):
    expect(page.get_by_role("combobox", name="Checkpoint").first).to_have_value("upload:files")
    expect(page.locator(".st-key-facts")).to_contain_text("BPE")
    expect(page.locator("[data-problem]")).to_have_count(0)


def test_a_tokenizer_and_its_data_outlast_reloads_and_reach_no_other_tab(shared, tab):
    page = tab(shared + "dataset")
    upload_tokenizer(page)
    expect_the_upload(page)
    page.locator(DATA_UPLOADER).set_input_files(DATA)
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
    page.get_by_role("combobox", name="column", exact=True).select_option("other")
    expect(page.locator(".tv-used").first).to_have_text("a b")
    page.reload()
    page.reload()  # Before the first has been drawn.
    expect_the_upload(page)
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
    expect(page.locator(".tv-used").first).to_have_text("a b")
    assert page.url == shared + "dataset"
    neighbour = page.context.new_page()
    neighbour.goto(page.url)
    expect(neighbour.locator(".tv-first-rows")).to_contain_text("A generated sample")
    expect(neighbour.locator(".st-key-facts")).to_contain_text("WordPiece")


def test_compares_data_outlasts_a_reload_with_a_link_in_the_address(shared, tab, tmp_path):
    page = tab(to_link(Case.from_dict({"checkpoint": "demo:bpe", "texts": ["sky"]}), shared + "compare"))
    page.get_by_text("Compare on a data file").click(timeout=90_000)
    expect(page.locator(".tv-tallies")).to_be_visible()
    with (tmp_path / "large.txt").open("wb") as file:
        file.truncate(201 * 10**6)
    page.locator(DATA_UPLOADER).set_input_files(file.name)
    expect(page.locator(".tv-rates")).to_contain_text("over the limit of 200 MB")
    page.locator(DATA_UPLOADER).set_input_files(DATA)
    expect(page.locator(".tv-rates table")).to_be_visible()
    page.reload()
    expect(page.locator(".tv-rates table")).to_be_visible()
    expect(page.locator(".tv-rates")).to_contain_text("mine.csv")


def test_a_recording_stays_at_its_call_over_a_reload(shared, tab):
    page = tab(shared)
    upload_tokenizer(page, {"name": "kept", "mimeType": "text/plain", "buffer": json.dumps(recording()).encode()})
    page.get_by_label("Recorded call").select_option(index=2)
    expect(cells(page)).to_have_text(["the", "sky"])
    page.reload()
    expect(cells(page)).to_have_text(["the", "sky"])
    expect(page.locator(".tv-run")).to_contain_text("3 of")
    expect(page.locator(".tv-run")).not_to_contain_text("no longer as recorded")


def test_uploads_that_were_left_too_long_are_named_and_the_first_new_ones_work(shared, tab, folder):
    page = tab(shared + "dataset")
    upload_tokenizer(page)
    expect_the_upload(page)
    page.locator(DATA_UPLOADER).set_input_files(DATA)
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
    page.reload()
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
    page.goto("data:text/html,elsewhere")
    eventually(lambda: not list(folder.glob("tokviz-upload-*")))
    page.go_back()
    expect(page.locator("[data-problem]")).to_contain_text("“mine.csv” is no longer open")
    expect(page.locator(".tv-survey")).to_be_hidden()
    page.locator(DATA_UPLOADER).set_input_files(DATA)
    expect(page.locator("[data-problem]")).to_contain_text("upload its files again")
    upload_tokenizer(page)
    expect_the_upload(page)
    expect(page.locator(".tv-survey")).to_contain_text("2 rows ·")
