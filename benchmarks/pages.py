"""tokviz's pages beside the plainest apps that do the same."""

import json
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from benchmarks.painting import Call, Echo, Toggler, Typist, medians
from benchmarks.processes import medians_in_turn
from benchmarks.texts import FULL_WIDTH, batch, book, document
from tests.support.driving import ROOT, find_browser, open_browser, serve_command, serving, streamlit_command
from tests.support.running import BERT, DISTILGPT2, SMOL, library
from tokviz.case import Case
from tokviz.case.links import to_link

# 48 words and BERT's two special tokens.
TEXT = " ".join(["red", "green", "blue", "black", "white", "small", "large", "quick"] * 6)
# Training draws the most: three grids, with labels.
TRAINING = {"checkpoint": DISTILGPT2, "texts": [TEXT, TEXT[:150]], "padding": True, "task": "train"}
SECTION, PRINTED = ".tv-stage .tv-section", '[data-testid="stText"]'
FIELD, PLACES = ".tv-editor textarea", {"at the start": 0, "in the middle": 0.5, "at the end": 1}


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


def _opened(page, **keys):
    """Too long for a link, so it goes as a case file."""
    content = json.dumps({"checkpoint": BERT, **keys}).encode()
    page.locator(".tv-grid").wait_for(timeout=120_000)
    page.locator(".tv input[type=file]").set_input_files({"name": "case.json", "mimeType": "", "buffer": content})
    page.get_by_text("Opened “case.json”").wait_for(timeout=120_000)
    return page


def keystrokes() -> dict[str, float]:
    with _side_by_side("five_lines") as (tab, app, plain):

        def typist(path="", results=SECTION, at=1, **keys):
            return Typist(tab(to_link(Case.from_dict(keys), app + path)), FIELD, results, at)

        chat = [{"role": "user", "content": " ".join(TEXT.split()[:24])}]
        pages = {
            "five-line app": Typist(tab(f"{plain}?text={quote(TEXT)}"), "input", PRINTED),
            **{place: typist(at=at, checkpoint=BERT, texts=[TEXT]) for place, at in PLACES.items()},
            "Explore, same case": typist(**TRAINING),
            "Texts, same tokens": typist(checkpoint=SMOL, texts=[TEXT + " red blue"]),
            "Chat": typist(checkpoint=SMOL, chats=[chat]),
            "Fix padding": typist("fix-padding", ".tv-card .tv-bar", **TRAINING),
        }
        return medians(pages, 8)


def long_text() -> dict[str, float]:
    """A key at the start of 100,000 tokens, which moves every offset."""
    text, tokenizer = book(), library(BERT)
    with _side_by_side("five_lines") as (tab, app, plain):
        long, cut = (_opened(tab(app), texts=[text], **keys) for keys in ({}, {"max_length": 512}))
        pages = {
            "five-line app": Typist(tab(f"{plain}?text={quote(TEXT)}"), "input", PRINTED),
            "100,000 tokens": Typist(long, FIELD, SECTION, 0, 2),
            "cut to 512": Typist(cut, FIELD, SECTION, 0, 2),
            "the key in its field": Echo(long, FIELD, SECTION, 0, 2),
            "bare call": Call(lambda: tokenizer(text, return_offsets_mapping=True, verbose=False)),
        }
        times = medians(pages, 6)
    return times | {"bare call and five-line app": times["bare call"] + times["five-line app"]}


def first_ids() -> dict[str, float]:
    """From starting the server to ids on screen, in a browser that is already open."""
    five_lines = streamlit_command(ROOT / "benchmarks/baselines/five_lines.py")
    with open_browser() as browser:

        def start(command, query, shows):
            with serving(command) as server, browser.new_context() as context:
                page = context.new_page()
                page.goto(server.address + query)
                # A locator would look only twice a second.
                page.wait_for_function("(shows) => document.querySelector(shows)", arg=shows, timeout=180_000)

        works = {
            "tokviz serve": lambda: start(serve_command(), "", '[data-field="input_ids"]'),
            "five-line app": lambda: start(five_lines, "?text=Hi", PRINTED),
        }
        return medians_in_turn(works, 7)


def toggles() -> dict[str, float]:
    with _side_by_side("visualizer", "styler") as (tab, app, visualizer, styler):
        specials, sides = ("add_special_tokens", ("off", "on")), ("padding_side", ("left", "right"))
        long = {
            "10,000 tokens": Toggler(_opened(tab(app), texts=[document()]), *specials, SECTION),
            "EncodingVisualizer": Toggler(tab(visualizer), *specials, PRINTED),
        }
        times = medians(long, 2)
        wide = {
            "64 x 512": Toggler(_opened(tab(app), texts=batch(64), **FULL_WIDTH), *sides, SECTION),
            "Styler": Toggler(tab(styler), *sides, PRINTED),
        }
        return times | medians(wide, 4)
