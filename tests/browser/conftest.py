from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.driving import find_browser, open_browser, require, serving
from tests.support.quick import skip_if_quick
from tokviz.case import Case
from tokviz.case.links import to_link

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    skip_if_quick("a browser")
    require(find_browser(), "Chromium or Chrome")
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with serving() as (address, log, _):
        yield address
        assert "Traceback" not in log()


@pytest.fixture
def tab(browser):
    """Opens a URL as a new visitor. Any script error, or any request to a third party, fails the test."""
    faults = []
    with ExitStack() as contexts:

        def open_tab(url, **options):
            context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
            contexts.callback(context.close)
            page = context.new_page()
            local = ("http://localhost:", "blob:", "data:", "file:")
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
            page.goto(url)
            return page

        yield open_tab
    assert faults == []


@pytest.fixture
def app(server, tab):
    """Opens the app, through a share link if a case is given, and waits for its results."""

    def open_app(checkpoint=None, texts=None, *, path="", options=None, **keys):
        address = server + path
        if checkpoint:
            address = to_link(Case.from_dict({"checkpoint": str(checkpoint), "texts": texts, **keys}), address)
        page = tab(address, **(options or {}))
        page.locator(".tv-stage > *, [data-problem]").first.wait_for(state="attached", timeout=90_000)
        return page

    return open_app
