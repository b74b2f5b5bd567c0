"""Take the README's pictures. Run it as `python -m scripts.screenshots`."""

from tests.support.driving import ROOT, open_browser, serving
from tokviz.case import Case
from tokviz.case.links import to_link
from tokviz.ui.examples import EXAMPLES

CASES = {example.title: Case.from_dict(example.case) for example in EXAMPLES}
IMAGES = ROOT / "docs" / "images"

with serving() as (address, *_), open_browser() as browser:
    page = browser.new_page(viewport={"width": 1440, "height": 800})
    page.goto(to_link(CASES["The end of my text is gone"], address))
    page.locator(".tv-token", has_text="bel").wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    page.locator(".tv-token", has_text="bel").hover()
    page.screenshot(path=IMAGES / "explore.png")

    page.set_viewport_size({"width": 1440, "height": 690})
    page.goto(to_link(CASES["It asks itself the next question"], address))
    page.locator(".tv-turn").first.wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / "turns.png")

    page.set_viewport_size({"width": 1440, "height": 1060})
    page.goto(to_link(CASES["My model never stops"].apply(unset=["pad_fix"]), address + "fix-padding"))
    page.locator(".tv-card").first.wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / "fix-padding.png")
