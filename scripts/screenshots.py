"""Take the README's pictures. Run it as `python -m scripts.screenshots`."""

import io

from PIL import Image

from tests.support.driving import ROOT, open_browser, serving
from tokviz.case import Case
from tokviz.case.links import to_link
from tokviz.ui.examples import EXAMPLES

CASES = {example.title: Case.from_dict(example.case) for example in EXAMPLES}
IMAGES = ROOT / "docs" / "images"


def animate_dragging(page):
    """The slider goes out to more padding and in to a cut, and is let go."""
    slider, frames = page.get_by_role("slider", name="max_length"), []
    box, least, most = slider.bounding_box(), *(int(slider.get_attribute(name)) for name in ("min", "max"))

    def move_to(length):
        page.mouse.move(box["x"] + 8 + (box["width"] - 16) * (length - least) / (most - least), box["y"] + 8)

    def take(milliseconds):
        frames.append((Image.open(io.BytesIO(page.screenshot())).convert("RGB"), milliseconds))

    take(1500)
    move_to(15)
    page.mouse.down()
    for length in [*range(16, 19), *range(17, 8, -1)]:
        move_to(length)
        take(800 if length == 18 else 260)
    page.mouse.up()
    page.locator('[data-code="text-truncated"]').wait_for()
    page.wait_for_timeout(1000)
    take(3000)
    (first, *others), durations = zip(*frames, strict=True)
    first.save(IMAGES / "explore.gif", save_all=True, append_images=others, duration=durations, loop=0)


with serving() as (address, *_), open_browser() as browser:
    page = browser.new_page(viewport={"width": 1440, "height": 640})
    page.goto(address)
    page.locator(".tv-cut-line").wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    animate_dragging(page)

    page.set_viewport_size({"width": 1440, "height": 690})
    page.goto(to_link(CASES["It asks itself the next question"], address))
    page.locator(".tv-turn").first.wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / "turns.png")

    page.set_viewport_size({"width": 1440, "height": 1200})
    texts = ["The sky is blue", "My favourite thing to cook on a cold day is"]
    keys = {"texts": texts, "padding": True, "padding_side": "left", "pad_fix": "eos-as-pad"}
    page.goto(to_link(Case.from_dict({"checkpoint": "distilbert/distilgpt2", **keys}), address))
    page.get_by_role("button", name="Who sees whom").click(timeout=120_000)
    page.locator('[data-name="attend"]').click(timeout=120_000)
    page.locator(".tv-leak").first.wait_for(timeout=600_000)
    page.locator(".tv-section:has(> .tv-weights)").screenshot(path=IMAGES / "attention.png")

    page.set_viewport_size({"width": 1440, "height": 925})
    page.goto(to_link(CASES["One picture, 832 tokens"].apply({"truncation": True, "max_length": 500}), address))
    page.locator('[data-code="image-tokens-mismatch"]').wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / "pictures.png")
