"""tokviz's pages beside the plainest apps that do the same."""

import json
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from benchmarks.painting import Toggler, Typist, medians
from benchmarks.texts import FULL_WIDTH, batch, document
from tests.support.driving import ROOT, find_browser, open_browser, serving, streamlit_command
from tests.support.running import BERT, DISTILGPT2, SMOL
from tokviz.case import Case
from tokviz.case.links import to_link

# 48 words and BERT's two special tokens.
TEXT = " ".join(["red", "green", "blue", "black", "white", "small", "large", "quick"] * 6)
# Training draws the most: three grids, with labels.
TRAINING = {"checkpoint": DISTILGPT2, "texts": [TEXT, TEXT[:150]], "padding": True, "task": "train"}
SECTION, PRINTED = ".tv-stage .tv-section", '[data-testid="stText"]'


@contextmanager
def _side_by_side(*baselines):
    """A way to open a page, and the addresses of tokviz and the baselines, which get its Streamlit settings."""
    if not find_browser():
        sys.exit("These benchmarks need Chromium or Chrome on PATH.")
    with ExitStack() as stack:
        commands = [None, *(streamlit_command(ROOT / "benchmarks" / "baselines" / f"{name}.py") for name in baselines)]
        addresses = [stack.enter_context(serving(command)).address for command in commands]
        browser = stack.enter_context(open_browser())

        def tab(url):
            page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
            page.goto(url)
            return page

        yield tab, *addresses


def keystrokes() -> dict[str, float]:
    with _side_by_side("five_lines") as (tab, app, plain):

        def typist(path="", results=SECTION, **keys):
            return Typist(tab(to_link(Case.from_dict(keys), app + path)), ".tv-editor textarea", results)

        chat = [{"role": "user", "content": " ".join(TEXT.split()[:24])}]
        pages = {
            "five-line app": Typist(tab(f"{plain}?text={quote(TEXT)}"), "input", PRINTED),
            "Explore": typist(checkpoint=BERT, texts=[TEXT]),
            "Explore, same case": typist(**TRAINING),
            "Texts, same tokens": typist(checkpoint=SMOL, texts=[TEXT + " red blue"]),
            "Chat": typist(checkpoint=SMOL, chats=[chat]),
            "Fix padding": typist("fix-padding", ".tv-card", **TRAINING),
        }
        return medians(pages, 8)


def toggles() -> dict[str, float]:
    with _side_by_side("visualizer", "styler") as (tab, app, visualizer, styler):

        def opened(**keys):
            """Too long for a link, so it goes as a case file."""
            page, content = tab(app), json.dumps({"checkpoint": BERT, **keys}).encode()
            page.locator(".tv-grid").wait_for(timeout=120_000)
            page.locator(".tv input[type=file]").set_input_files(
                {"name": "case.json", "mimeType": "", "buffer": content}
            )
            page.get_by_text("Opened “case.json”").wait_for()
            return page

        specials, sides = ("add_special_tokens", ("off", "on")), ("padding_side", ("left", "right"))
        long = {
            "10,000 tokens": Toggler(opened(texts=[document()]), *specials, SECTION),
            "EncodingVisualizer": Toggler(tab(visualizer), *specials, PRINTED),
        }
        times = medians(long, 2)
        wide = {
            "64 x 512": Toggler(opened(texts=batch(64), **FULL_WIDTH), *sides, SECTION),
            "Styler": Toggler(tab(styler), *sides, PRINTED),
        }
        return times | medians(wide, 4)
