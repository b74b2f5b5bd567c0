"""What is on screen is what the model gets."""

import pytest
from playwright.sync_api import expect

from tests.support.locators import button
from tests.support.quick import import_torch
from tests.support.running import BERT, SST2
from tests.views.test_true_padding import UNMASKED


@pytest.mark.parametrize("way", UNMASKED)
def test_who_sees_whom_shows_padding_that_no_mask_hides(app, way):
    import_torch()
    page = app(SST2, **UNMASKED[way])
    expect(page.locator(".tv-grid .tv-padding")).to_have_count(8)
    button(page, "Who sees whom").click()
    expect(page.locator(".tv-aside")).to_contain_text("No mask hides 8 cells of padding")
    expect(page.locator(".tv-aside")).not_to_contain_text("no padding,")
    page.locator(".tv-weights button").first.click()
    expect(page.locator(".tv-weights")).to_contain_text("15% of their attention to padding", timeout=180_000)
    expect(page.locator(".tv-weighted", has_text="As this batch stands").locator(".tv-leak").first).to_be_attached()


def test_paste_ids_adds_no_mask_that_the_call_did_not_return(app):
    page = app(BERT, **UNMASKED["not returned"])
    button(page, "Paste ids").click()
    expect(page.locator('[data-code="mask-mismatch"]')).to_contain_text("padded and has no attention_mask")
    assert "attention_mask" not in page.get_by_label("The batch", exact=True).input_value()


def test_the_checkpoint_table_has_cls_and_sep(app):
    page = app(BERT, ["a"], path="checkpoint")
    for cell in ("[CLS] (101)", "[SEP] (102)"):
        expect(page.get_by_role("cell", name=cell, exact=True)).to_be_visible()
