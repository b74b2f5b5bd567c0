import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.test_dataset import give_path, upload
from tests.support.data_files import jsonl
from tests.support.locators import button
from tests.support.processors import SMOLVLM


@pytest.fixture
def chats(tmp_path):
    Image.new("RGB", (300, 200)).save(tmp_path / "cat.jpg")
    messages = [{"role": "user", "content": "What is it?"}, {"role": "assistant", "content": "A cat."}]
    (tmp_path / "a.jsonl").write_text(jsonl([{"messages": messages, "images": each} for each in (["cat.jpg"], [])] * 5))
    return tmp_path / "a.jsonl"


def test_the_page_counts_pictures_with_the_settings_of_the_case(app, chats):
    page = app(SMOLVLM, ["Hi"], path="dataset", processor_kwargs={"do_image_splitting": False})
    give_path(page, chats)
    expect(page.get_by_text("of the tokens are pictures, in 5 rows")).to_be_visible(timeout=60_000)
    expect(page.locator(".tv-row-list")).to_contain_text("[image 300 × 200] What is it?")
    page.get_by_role("spinbutton", name="max_length").fill("40")
    expect(page.locator('[data-part="cut"]')).to_contain_text("5 rows with a cut picture")
    page.get_by_role("spinbutton", name="max_length").fill("100")
    expect(page.locator('[data-part="cut"]')).to_contain_text("0 rows with a cut picture")


def test_an_upload_whose_pictures_are_paths_gets_no_length_until_one_is_typed(app, chats):
    page = app(SMOLVLM, ["Hi"], path="dataset")
    upload(page, "a.jsonl", chats.read_text())
    expect(page.get_by_text("No max_length is recommended: 5 rows have")).to_be_visible(timeout=60_000)
    field = page.get_by_role("spinbutton", name="max_length")
    expect(field).to_have_value("")
    expect(page.locator('[data-part="cut"]')).to_be_hidden()
    field.fill("10")
    expect(page.locator('[data-part="cut"]')).to_contain_text("10 rows cut")
    expect(button(page, "Back to the recommended")).to_be_hidden()
