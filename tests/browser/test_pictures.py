import base64
import io
import os

import pytest
from PIL import Image
from playwright.sync_api import expect
from transformers.image_utils import load_image

from tests.browser.test_access import AXE, MARK, OVERFLOWS, SERIOUS
from tests.support.driving import require
from tests.support.locators import box, button, export, pick
from tests.support.processors import SMOLVLM, picture, processed, said, save, smolvlm
from tests.support.running import SMOL
from tokviz.case import Case
from tokviz.case.links import to_link

CHAT = [said("user", picture(), "What is it?")]
WORDS = [{"role": "user", "content": "What is it?"}]
TALL = {"viewport": {"width": 1440, "height": 1500}}
GIVE = """(node, [type, content]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))], "given"));
  const event = new (type === "drop" ? DragEvent : ClipboardEvent)(type, { bubbles: true, cancelable: true });
  node.dispatchEvent(Object.defineProperty(event, type === "drop" ? "dataTransfer" : "clipboardData", { value: data }));
}"""
# Whether each corner is light, row by row.
CORNERS = """async (image) => {
  await image.decode();
  const pen = new OffscreenCanvas(2, 2).getContext("2d");
  pen.drawImage(image, 0, 0, 2, 2);
  return [0, 4, 8, 12].map((at) => pen.getImageData(0, 0, 2, 2).data[at] > 127);
}"""


def turned(form, orientation):
    """A file of 60 x 40 whose first quarter is white."""
    image, exif, file = Image.new("RGB", (60, 40)), Image.Exif(), io.BytesIO()
    image.paste("white", (0, 0, 30, 20))
    exif[0x112] = orientation
    image.save(file, form, exif=exif)
    return base64.b64encode(file.getvalue()).decode()


def chips(page, view):
    return page.locator(f'[data-view="{view}"] .tv-image')


def test_a_picture_is_turned_as_the_library_turns_it_by_drop_and_by_paste(app):
    page = app(SMOLVLM, chats=[WORDS], processor_kwargs={"do_image_splitting": False})
    files = [turned("PNG", each) for each in range(1, 9)] + [turned(form, 6) for form in ("JPEG", "WEBP")]
    for number, content in enumerate(files):
        page.get_by_label("Content of message 1").evaluate(GIVE, [("drop", "paste")[number % 2], content])
        upright, card = load_image(content), page.locator(".tv-attached").nth(number)
        assert tuple(int(card.locator("input").nth(side).input_value()) for side in (0, 1)) == upright.size
        corners = [value > 127 for value in upright.convert("L").resize((2, 2), Image.BOX).tobytes()]
        assert card.locator("img").evaluate(CORNERS) == corners
    page.get_by_label("Content of message 1").evaluate(GIVE, ["drop", base64.b64encode(b"words").decode()])
    expect(page.locator(".tv-additions")).to_contain_text("cannot read “given”")
    expect(page.locator(".tv-seen-picture")).to_have_count(len(files))


def test_a_photograph_stays_in_the_browser_and_its_size_outlasts_everything(server, tab, tmp_path):
    Image.frombytes("RGB", (600, 300), os.urandom(540_000)).save(tmp_path / "noise.png")
    page, sent = tab("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.on("request", lambda request: sent.append(request.post_data_buffer or b""))
    page.goto(to_link(Case.from_dict({"checkpoint": SMOLVLM, "chats": [WORDS]}), server))
    with page.expect_file_chooser(timeout=90_000) as chooser:
        button(page, "Add picture to message 1").click(timeout=90_000)
    sent.clear()
    chooser.value.set_files(tmp_path / "noise.png")
    caption, photo = page.locator("figcaption"), page.locator(".tv-canvas img").first
    (row,) = processed(smolvlm(), [[said("user", picture(600, 300))]])["input_ids"]
    expect(caption).to_contain_text(f"600 × 300 · 8 tiles · {row.count(smolvlm().image_token_id)} tokens")
    page.get_by_label("Content of message 1").fill("Other words")
    expect(page.locator(".tv-content")).to_have_text("Other words")
    assert any("600" in str(each) for each in sent) and sum(map(len, sent)) < 5_000
    assert "blob:" not in str(sent) and "noise" not in str(sent)

    button(page, "Remove picture 1 of message 1").click()
    expect(caption).to_have_count(0)
    button(page, "Undo").click()
    expect(photo).to_be_visible()
    button(page, "Texts").click()
    expect(caption).to_have_count(0)
    button(page, "Chat").click()
    expect(photo).to_be_visible()
    pick(page, SMOL)
    expect(page.locator(".tv-parts")).to_contain_text("also holds a picture")
    page.get_by_label("Content of message 1").fill("Third words")
    pick(page, SMOLVLM)
    expect(photo).to_be_visible()
    page.get_by_label("Height of picture 1").fill("600")
    expect(caption).to_contain_text("600 × 600 · 16 tiles")
    page.reload()
    expect(caption).to_contain_text("600 × 600")
    expect(page.locator(".tv-content")).to_have_text("Third words")
    button(page, "Share").click()
    expect(tab(page.get_by_label("Link", exact=True).input_value()).locator("figcaption")).to_contain_text("600 × 600")


def test_a_checkpoint_without_pictures_shows_nothing_of_them(app):
    page = app(SMOL, chats=[WORDS])
    expect(page.locator(".tv-grid")).to_be_visible()
    assert "picture" not in page.locator(".tv-app").inner_text()


def test_chips_and_tiles_light_each_other_and_open_by_click_and_by_key(app, tab):
    page = app(SMOLVLM, chats=[CHAT], options=TALL)
    tiles, tokens = page.locator(".tv-tile"), page.locator('[data-view="texts"] .tv-token', has_text="<image>")
    for view in ("texts", "rendered"):
        expect(chips(page, view)).to_have_text(["image, 64 tokens"] * 13)
    tiles.nth(9).hover()
    for view in ("texts", "rendered", "grid", "table"):
        expect(page.locator(f'[data-view="{view}"] .tv-image.tv-lit')).to_have_count(1)
    expect(chips(page, "texts").nth(9)).to_contain_class("tv-lit")
    expect(page.locator(".tv-status")).to_contain_text("row 3, column 2")
    chips(page, "texts").nth(1).click()
    expect(tokens).to_have_count(64)
    assert page.locator('[data-view="rendered"]').inner_text().count("<image>") == 64
    tokens.nth(5).hover()
    expect(tiles.nth(1)).to_contain_class("tv-lit")
    chips(page, "texts").nth(1).press("Enter")
    expect(tokens).to_have_count(0)
    page.locator(".tv-grid").press("Home")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".tv-status")).to_contain_text("position 69")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(tokens).to_have_count(64)
    button(page, "Fold image tokens").click()
    button(page, "attention_mask").click()
    expect(page.locator(".tv-image-run")).to_have_count(13)
    button(page, "Decoded").click()
    expect(page.locator(".tv-comparison .tv-image")).to_have_count(13)
    saved = export(page, "Explore's views")
    exported = tab(saved.rename(saved.with_suffix(".html")).as_uri())
    exported.locator(".tv-tile").first.click()
    expect(chips(exported, "texts").first).to_have_attribute("aria-expanded", "true")


def test_cut_tiles_are_struck_while_max_length_is_dragged_and_a_setting_mends_them(app):
    page = app(SMOLVLM, chats=[CHAT], truncation=True, max_length=1024, options=TALL)
    slider, struck = box(page.get_by_role("slider", name="max_length")), page.locator(".tv-tile.tv-struck")
    expect(struck).to_have_count(0)
    page.mouse.move(slider["x"] + slider["width"] * 0.58, slider["y"] + slider["height"] / 2)
    page.mouse.down()
    page.mouse.move(slider["x"] + slider["width"] * 0.25, slider["y"], steps=4)
    expect(page.locator(".tv-previewing .tv-struck").first).to_be_visible()
    length = int(page.locator(".tv-length-value").inner_text())
    (row,) = processed(smolvlm(), [CHAT], truncation=True, max_length=10**4)["input_ids"]
    cut = row[:-length].count(smolvlm().image_token_id)
    expect(struck).to_have_count(cut // 64)
    page.mouse.up()
    expect(page.locator(".tv-previewing")).to_have_count(0)
    expect(page.locator("figcaption")).to_contain_text(f"{cut} cut")
    page.get_by_label("do_image_splitting").uncheck()
    expect(page.locator(".tv-image-count")).to_have_text("64")
    expect(struck).to_have_count(0)
    button(page, "Reset").click()
    expect(page.locator(".tv-image-count")).to_have_text("832")
    button(page, "Halve size.longest_edge").click()
    expect(page.locator(".tv-image-count")).to_have_text("320")


def test_a_patch_is_one_token_and_a_shorter_row_does_not_stop_the_fold(app, tmp_path):
    page = app(save("qwen2_vl", tmp_path), chats=[[said("user", "Hi")], CHAT], padding=True, options=TALL)
    expect(page.locator(".tv-grid .tv-image")).to_have_count(1)
    sheet = box(page.locator(".tv-patches"))
    page.mouse.click(sheet["x"] + sheet["width"] * 2.5 / 11, sheet["y"] + sheet["height"] * 1.5 / 7)
    tokens = page.locator('[data-view="texts"] .tv-token', has_text="image_pad")
    expect(tokens).to_have_count(77)
    page.mouse.move(sheet["x"] + sheet["width"] * 2.6 / 11, sheet["y"] + sheet["height"] * 1.5 / 7)
    expect(tokens.nth(13)).to_contain_class("tv-lit")
    tokens.nth(22).hover()
    lit = box(page.locator(".tv-patch.tv-lit"))
    assert (lit["x"], lit["y"]) == pytest.approx((sheet["x"], sheet["y"] + sheet["height"] * 2 / 7), abs=1)


def test_a_pasted_batch_is_folded_in_its_turns_text_and_grid(app):
    rows = processed(smolvlm(), [[*CHAT, said("assistant", "Red.")]], do_image_splitting=False)["input_ids"]
    page = app(SMOLVLM, batch={"input_ids": rows, "labels": rows}, options=TALL)
    for view in ("turns", "texts", "grid", "table"):
        expect(chips(page, view)).to_have_text("image, 64 tokens")
    chips(page, "turns").click()
    expect(page.locator(".tv-said", has_text="<image>")).to_have_count(64)


def test_the_lesson_draws_the_tiles_and_keeps_the_sum_until_it_is_answered(app):
    page = app(path="learn?lesson=pictures")
    expect(page.locator(".tv-tile")).to_have_count(13)
    assert "832" not in page.locator(".tv-app").inner_text()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1024), ("dark", 390)])
def test_pictures_have_no_serious_fault_fit_the_screen_and_tab_reaches_their_controls(app, scheme, width):
    require(AXE.exists(), "axe-core with `npm install`")
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 1600}}
    chat, keys = [*CHAT, said("assistant", "Red.")], {"size": {"longest_edge": 1024}}
    page = app(SMOLVLM, chats=[chat], task="train", max_length=200, processor_kwargs=keys, options=options)
    page.locator(".tv-struck").first.wait_for()
    page.add_script_tag(path=AXE)
    for view in (None, "attention_mask", "Decoded"):
        if view:
            button(page, view).press("Enter")
            expect(page.get_by_text("Working…")).to_have_count(0)
        assert (page.evaluate(SERIOUS), page.evaluate(OVERFLOWS)) == ([], False), view
    if scheme == "light":
        for _ in range(page.evaluate(MARK) + 60):
            page.keyboard.press("Tab")
        assert page.evaluate("[...unreached].map((node) => node.outerHTML)") == []
