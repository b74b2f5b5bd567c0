"""These fail when a new Streamlit changes a private part that tokviz uses."""

import re
import sys
from pathlib import Path

import pytest
import streamlit
from playwright.sync_api import expect

from tests.support.driving import ROOT, eventually, serving, streamlit_command
from tests.support.locators import cells
from tokviz.ui import streamlit_internals

PROBE = """
import streamlit as st
from starlette.middleware import Middleware
from streamlit.runtime.scriptrunner import get_script_run_ctx
from tokviz.ui.streamlit_internals import *

def main():
    other = st.query_params.get("other", "")
    if st.button("Close"):
        close_session(other)
    st.text(f"id={session_id()} other={is_connected(other)}")
    if file := st.file_uploader("File"):
        held = lambda: len(get_script_run_ctx().uploaded_file_mgr.get_files(session_id(), [file.file_id]))
        before = held()
        forget_upload(file.file_id)
        st.text(f"held {before}, then {held()}")

def tell(app):
    async def telling(scope, receive, send):
        print("resumed", *resumed_sessions(scope), flush=True)
        await app(scope, receive, send)
    return telling

app = st.App(main, middleware=[Middleware(tell)])
"""
KEEP_SOCKET = """window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); window.socket = this; }
}"""
WITHOUT_INTERNALS = """
import runpy
from streamlit.runtime import Runtime
del Runtime.is_active_session
runpy.run_module("streamlit", run_name="__main__")
"""


@pytest.fixture(scope="module")
def probe(browser, tmp_path_factory):
    (script := tmp_path_factory.mktemp("probe") / "probe.py").write_text(PROBE)
    with serving(streamlit_command(script), PYTHONPATH=str(ROOT)) as server:
        yield server


def id_of(page):
    return re.match(r"id=([-\w]{20,})", page.get_by_text("id=").inner_text())[1]


@pytest.mark.parametrize("ending", ["its tab closes", "it is closed"])
def test_a_session_counts_as_connected_until_it_or_its_tab_is_closed(probe, tab, ending):
    first = tab(probe.address)
    second = tab(f"{probe.address}?other={id_of(first)}")
    expect(second.get_by_text("id=")).to_contain_text("other=True")
    if ending == "its tab closes":
        first.close()
        eventually(lambda: second.reload() and "other=False" in second.get_by_text("id=").inner_text())
    else:
        second.get_by_role("button", name="Close").click()
        expect(second.get_by_text("id=")).to_contain_text("other=False")


def test_a_tab_that_comes_back_names_its_session(probe, tab):
    page = tab(probe.address)
    page.add_init_script(KEEP_SOCKET)
    page.reload()
    session = id_of(page)
    assert session not in probe.log()
    page.evaluate("socket.close()")
    eventually(lambda: re.search(f"resumed .*{session}", probe.log()))


def test_streamlit_lets_go_of_a_forgotten_upload(probe, tab):
    page = tab(probe.address)
    page.locator("input[type=file]").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"a"})
    expect(page.get_by_text("held")).to_have_text("held 1, then 0")


def test_without_the_private_parts_keystrokes_go_through_streamlit(browser, tab):
    command = [sys.executable, "-c", WITHOUT_INTERNALS, "run", str(ROOT / "app.py"), "--server.port"]
    with serving(command, TOKVIZ_CHECKPOINT="demo:wordpiece") as server:
        page = tab(server.address)
        expect(cells(page).first).to_have_text("[CLS]", timeout=90_000)
        page.locator("textarea").first.fill("sky")
        expect(cells(page).nth(1)).to_have_text("sky")
        assert "Traceback" not in server.log()


def test_streamlit_still_has_each_test_id_that_the_frame_styles():
    styled = set(re.findall(r'data-testid="(\w+)"', (ROOT / "tokviz/ui/frame.css").read_text()))
    scripts = Path(streamlit.__file__).parent.glob("static/**/*.js")
    offered = {name for script in scripts for name in re.findall(r"\bst[A-Z]\w+", script.read_text("utf-8"))}
    assert "stSidebar" in styled <= offered


def test_no_other_module_imports_a_part_of_streamlit():
    reaching = r"^\s*(from streamlit\b|import streamlit\.)"
    files = [file for file in (ROOT / "tokviz").rglob("*.py") if re.search(reaching, file.read_text("utf-8"), re.M)]
    assert files == [Path(streamlit_internals.__file__)]
