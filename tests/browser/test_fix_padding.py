import zipfile

from playwright.sync_api import expect

from tests.support.locators import button, cells, download
from tests.support.quick import import_torch
from tests.support.running import BERT, DISTILGPT2, EOS, GPT2

TEXTS = ["a", "a b"]


def card(page, kind):
    return page.locator(f'.tv-card[data-fix="{kind}"]')


def test_from_the_error_through_both_previews_to_a_clean_batch(app):
    page = app(GPT2, TEXTS, padding=True)
    button(page, "Compare the fixes").click()
    expect(page.locator(".tv-error")).to_contain_text("Here is what each fix would do")
    expect(cells(card(page, "eos-as-pad"), "input_ids")).to_have_text(["64", "50256", "64", "275"])
    expect(card(page, "add-pad").locator(".tv-mark-differs")).to_have_text(["50257"])
    expect(card(page, "add-pad")).to_contain_text("vocabulary 50,257 → 50,258")
    button(card(page, "eos-as-pad"), "Use this fix").click()
    expect(page.locator(".tv-good").first).to_contain_text("The batch is clean")
    page.get_by_role("link", name="Explore").click()
    expect(page.locator(".tv-report")).to_contain_text("2 × 2 · 25% padding")
    expect(page.locator(".tv-callout")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.locator('[data-code="no-pad-token"]')).to_be_visible()


def test_a_fix_in_one_tab_changes_nothing_in_another(app):
    one, other = app(GPT2, TEXTS, padding=True), app(GPT2, TEXTS, padding=True)
    button(one, "Add a [PAD] token").click()
    expect(cells(one)).to_have_text(["a", "[PAD]", "a", "·b"])
    other.locator("textarea").first.fill("[PAD]")
    expect(cells(other)).to_have_text(["[", "P", "AD", "]", "a", "·b"])
    expect(other.locator('[data-code="no-pad-token"]')).to_be_visible()


def test_training_shows_the_hidden_eos_before_and_the_kept_one_after(app):
    page = app(GPT2, [f"a{EOS}", f"a b{EOS}"], path="fix-padding", padding=True)
    page.get_by_text("Train", exact=True).click()
    shared = card(page, "eos-as-pad")
    expect(shared.locator(".tv-mark-lost")).to_have_text(["-100", "-100"])
    expect(shared.locator(".tv-mark-kept")).to_have_text(["50256", "50256"])
    expect(shared).to_contain_text("cannot carry a label rule")
    button(shared, "Whole script").click()
    expect(shared.locator("pre")).to_contain_text("model.save_pretrained(folder)")


def test_the_new_token_can_be_named_and_its_tokenizer_downloaded(app):
    page = app(GPT2, TEXTS, path="fix-padding")
    page.get_by_label("The new token").fill("<b>")
    page.keyboard.press("Enter")
    expect(cells(card(page, "add-pad"))).to_have_text(["a", "<b>", "a", "·b"])
    archive = zipfile.ZipFile(download(page, button(card(page, "add-pad"), "Download tokenizer").click))
    assert '"pad_token": "<b>"' in archive.read("tokenizer_config.json").decode()


def test_a_checkpoint_with_a_pad_says_so_and_offers_gpt2(app):
    page = app(BERT, TEXTS, path="fix-padding", padding=True)
    expect(page.locator(".tv-good")).to_contain_text("pads with [PAD] (id 0)")
    button(page, "See GPT-2, which has none").click()
    expect(page.locator(".tv-card")).to_have_count(2)


def test_the_hint_switches_the_task_and_who_sees_whom_shows_the_triangle(app):
    page = app(GPT2, ["a b", "a b c"], padding=True, pad_fix="eos-as-pad")
    button(page, "Switch to generate").click()
    button(page, "Pad on the left").click()
    expect(page.locator(".tv-callout")).to_have_count(0)
    button(page, "Who sees whom").click()
    expect(page.locator(".tv-positions > :not(.tv-quiet)")).to_have_text(list("012001"))
    widths = page.locator(".tv-attention rect.tv-on").evaluate_all("all => all.map(each => each.width.baseVal.value)")
    assert widths == [24, 48]


def test_the_proof_runs_while_the_other_page_stays_usable(app):
    import_torch()
    page = app(
        DISTILGPT2,
        ["The capital of France is"],
        path="fix-padding",
        padding="max_length",
        max_length=19,
        task="generate",
        padding_side="left",
    )
    page.locator(".tv-proof").get_by_role("button", name="run").click()
    expect(button(page, "Cancel")).to_be_visible()
    page.get_by_role("link", name="Explore").click()
    expect(page.locator(".tv-token").first).to_have_text("The")
    page.get_by_role("link", name="Fix padding").click()
    expect(page.locator(".tv-proof .tv-good")).to_contain_text("the same continuation as alone", timeout=300_000)
    expect(page.locator(".tv-readings")).to_contain_text("·a·city·of·1.5·million·people")


def test_a_click_counts_though_other_requests_follow_it_at_once(app):
    page = app("demo:bpe", ["a", "a b c"], padding=True, path="fix-padding")
    button(page, "Whole script").first.wait_for()
    page.evaluate(
        """() => {
            for (const name of ["use add-pad", "script eos-as-pad"])
              document.querySelector(`[data-name="${name}"]`).click();
        }"""
    )
    expect(button(page, "Short code")).to_be_visible()
    expect(page.locator('[data-fix="add-pad"]')).to_contain_text("In use")


def test_a_click_counts_though_new_results_arrive_while_the_button_is_held(app):
    page = app("demo:bpe", ["a", "a b c"], padding=True, path="fix-padding")
    page.locator('[data-name="use add-pad"]').hover()
    page.mouse.down()
    page.locator("textarea").first.fill("another text")
    page.wait_for_timeout(1500)
    page.mouse.up()
    expect(page.locator('[data-fix="add-pad"]')).to_contain_text("In use")
