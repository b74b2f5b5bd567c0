"""Keystrokes go past Streamlit, and none is lost where that way is closed, broken or overtaken."""

import pytest
from playwright.sync_api import expect

from tests.support.locators import cells, choose

# Counts what each socket sends, and lets a test do something else with the direct line's requests and answers.
WIRETAP = """
window.wire = { streamlit: 0, line: 0, held: [] };
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  if (!this.url.endsWith("_tokviz/line")) return (wire.streamlit += 1), send.call(this, data);
  wire.line += 1;
  if (wire.breaks) return this.close();
  const take = (this.take ??= this.onmessage);
  this.onmessage = wire.holds ? (event) => wire.held.push(() => take(event)) : take;
  send.call(this, data);
};
"""
NO_LINE = """
window.WebSocket = new Proxy(WebSocket, {
  construct: (Real, [url, protocols]) => new Real(url.replace("_tokviz/line", "nowhere"), protocols),
});
"""


def tapped(app, script=""):
    page = app("demo:wordpiece", ["a"])
    page.add_init_script(WIRETAP + script)
    page.reload()
    expect(cells(page)).to_have_count(3)
    return page, page.get_by_label("Text 1", exact=True)


@pytest.fixture
def on_the_line(app):
    page, field = tapped(app)
    for _ in range(5):  # The line opens just after the first drawing.
        field.fill("sky")
        expect(cells(page)).to_have_text(["[CLS]", "sky", "[SEP]"])
        field.fill("a")
        expect(cells(page)).to_have_text(["[CLS]", "a", "[SEP]"])
    assert page.evaluate("wire.line")
    return page, field


def test_typing_asks_nothing_of_streamlit_and_outlasts_its_next_runs(on_the_line):
    page, field = on_the_line
    before = page.evaluate("wire.streamlit")
    field.press_sequentially(" a" * 10)
    expect(cells(page)).to_have_count(13)
    assert page.evaluate("wire.streamlit") == before
    choose(page, "add_special_tokens", "off")
    expect(cells(page)).to_have_count(11)
    page.get_by_role("link", name="Compare").click()
    page.wait_for_url("**/compare*")
    expect(field).to_have_value("a" + " a" * 10)


def test_typing_works_where_the_line_cannot_open(app):
    page, field = tapped(app, NO_LINE)
    field.fill("the sky")
    expect(cells(page)).to_have_count(4)
    assert page.evaluate("wire.line") == 0


def test_a_key_that_breaks_the_line_arrives_and_the_line_opens_again(on_the_line):
    page, field = on_the_line
    page.evaluate("wire.breaks = true")
    field.fill("the sky")
    expect(cells(page)).to_have_count(4)
    page.evaluate("Object.assign(wire, { breaks: false, line: 0 })")
    for count in range(3, 15):
        field.fill("a " * count)
        expect(cells(page)).to_have_count(count + 2)
    assert page.evaluate("wire.line")


def test_an_update_that_was_overtaken_is_not_drawn(on_the_line):
    page, field = on_the_line
    page.evaluate("wire.holds = true")
    field.fill("the sky")
    page.wait_for_function("wire.held.length")
    choose(page, "add_special_tokens", "off")
    expect(cells(page)).to_have_text(["the", "sky"])
    page.evaluate("wire.held.pop()()")
    assert cells(page).all_text_contents() == ["the", "sky"]


def test_a_key_in_a_long_text_is_sent_as_a_change_and_gives_the_right_tokens(app):
    page, sizes = app("demo:wordpiece", ["sky"]), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sizes.append(len(frame))))
    page.reload()
    field, counts = page.locator("textarea").first, page.locator(".tv-section").get_by_text("no padding")
    field.fill("🤗 " + "sky " * 10_000)
    expect(counts).to_contain_text("1 × 10,003")
    for width in ("10,004", "10,005", "10,006"):
        field.press(".")
        expect(counts).to_contain_text(f"1 × {width}")
    assert sizes[-1] < 1_000 < 40_000 < max(sizes)
