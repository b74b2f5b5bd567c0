"""The main paths in a stock Firefox. Playwright drives only a build of its own, so Mozilla's driver does this."""

import json
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image

from tests.released.recording_1 import recording
from tests.support.driving import eventually, free_port, require, serving
from tests.support.processors import SMOLVLM
from tests.support.quick import skip_if_quick
from tokviz.case import Case
from tokviz.case.links import to_link
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE

TOKENS = '.tv-grid [data-field="tokens"]'


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    skip_if_quick("a browser")
    program = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    from marionette_driver import Wait, errors
    from marionette_driver.marionette import Marionette

    with serving() as (address, log, _):
        folder = str(tmp_path_factory.mktemp("firefox"))
        driver = Marionette(bin=program, port=free_port(), headless=True, workspace=folder, gecko_log=folder)
        driver.start_session()
        driver.set_window_rect(width=1440, height=1000)
        driver.timeout.implicit = 90

        def texts(selector):
            return driver.execute_script(
                "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", [selector]
            )

        def use(selector, action):
            """Try again while the element is being redrawn or is covered, as Playwright does by itself."""
            passing = (
                errors.StaleElementException,
                errors.ElementClickInterceptedException,
                errors.ElementNotInteractableException,
            )
            waiting = Wait(driver, timeout=90, ignored_exceptions=passing)
            return waiting.until(lambda _: [action(driver.find_element("css selector", selector))])[0]

        yield SimpleNamespace(
            open=lambda path="", **case: driver.navigate(to_link(Case.from_dict(case), address + path)),
            use=use,
            click=lambda selector: use(selector, lambda node: node.click()),
            shows=lambda selector, expected: eventually(lambda: texts(selector) == expected),
            texts=texts,
        )
        driver.cleanup()
        assert "Traceback" not in log()


def test_typing_a_fix_undo_and_the_linked_views(firefox):
    firefox.open(checkpoint="demo:wordpiece", texts=["the"], max_length=4)
    firefox.use("textarea", lambda field: field.send_keys(" red sky"))
    eventually(lambda: firefox.texts(".tv-token.tv-cut"))
    firefox.click('[data-name="Set max_length to 5"]')
    firefox.shows(".tv-token.tv-cut", [])
    firefox.click('[data-name="Undo"]')
    eventually(lambda: firefox.texts(".tv-token.tv-cut"))
    firefox.click(".tv-token")
    firefox.shows(f"{TOKENS}.tv-lit", ["the"])


def test_a_traceback_in_the_search_opens_its_example(firefox):
    firefox.open(checkpoint="demo:bpe", texts=["the"])
    firefox.click('[data-name="Examples"]')
    said = "Traceback (most recent call last): ValueError: Cannot handle batch sizes > 1"
    firefox.use('[type="search"]', lambda field: field.send_keys(said))
    firefox.shows(".tv-menu:popover-open .tv-item > :first-child", ["My classifier takes no batch"])
    firefox.click(".tv-menu:popover-open .tv-item")
    eventually(lambda: firefox.texts('[data-code="model-pad-unset"]'))


def test_a_chat_shows_its_turns_and_a_menu_opens(firefox):
    chat = [{"role": "user", "content": "the"}, {"role": "assistant", "content": "sky"}]
    firefox.open(checkpoint="demo:bpe", chats=[chat], chat_template=PLAIN_TEMPLATE, task="train", label_rule="answer")
    firefox.shows(".tv-role", ["user", "assistant"])
    firefox.click('[data-name="Share"]')
    assert "?case=" in firefox.use('input[aria-label="Link"]', lambda field: field.get_property("value"))


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
def test_a_picture_is_turned_tiled_and_opened(firefox, tmp_path, ending):
    exif, file = Image.Exif(), tmp_path / f"turned.{ending}"
    exif[0x112] = 6
    Image.new("RGB", (300, 200)).save(file, exif=exif)
    firefox.open(checkpoint=SMOLVLM, chats=[[{"role": "user", "content": "What is it?"}]])

    def choose(field):
        field.marionette.execute_script("arguments[0].hidden = false", [field])  # The driver types only in sight.
        field.send_keys(str(file))

    firefox.use('.tv-additions [type="file"]', choose)
    firefox.shows("figcaption", ["message 1 · 200 × 300 · 12 tiles · 832 tokens"])
    firefox.click(".tv-canvas img ~ .tv-tile")
    eventually(lambda: firefox.texts(".tv-token").count("<image>") == 64)


@pytest.mark.parametrize(
    ("path", "selector"),
    [
        ("fix-padding", ".tv-card .tv-cell"),
        ("compare", ".tv-chip"),
        ("dataset", ".tv-figure"),
        ("checkpoint", ".tv-facts td"),
    ],
)
def test_each_other_page_draws(firefox, path, selector):
    firefox.open(path, checkpoint="demo:bpe", texts=["the", "the sky"], padding=True)
    eventually(lambda: firefox.use(selector, lambda node: node.is_displayed()))


def test_a_recording_opens_and_is_stepped_through(firefox, tmp_path):
    (file := tmp_path / "kept").write_text(json.dumps(recording()))
    firefox.open(checkpoint="demo:wordpiece", texts=["the"])
    firefox.shows(TOKENS, ["[CLS]", "the", "[SEP]"])
    picker = firefox.use('input[aria-label^="Case file"]', lambda field: field)
    picker.marionette.execute_script("arguments[0].hidden = false", [picker])  # The driver fills no hidden field.
    picker.send_keys(str(file))
    firefox.click('[data-name="Next"]')
    eventually(lambda: firefox.texts('[data-code="ragged-batch"]'))
    firefox.click(".tv-run option:last-child")
    firefox.shows(TOKENS, ["the", "sky"])
