"""What is around every page: the navigation, the look, the session and its link."""

from pathlib import Path

import streamlit as st

from tokviz.ui.pages import PAGES
from tokviz.ui.session.address import Address
from tokviz.ui.session.connections import connection_policy
from tokviz.ui.session.departure import end_when_left
from tokviz.ui.session.session import Session
from tokviz.ui.workbench import take_messages, workbench
from tokviz.views.assets import asset

_HERE = Path(__file__).parent


def navigate() -> None:
    st.set_page_config(page_title="tokviz", page_icon=_HERE / "icon.svg", layout="wide")
    st.html(_HERE / "frame.css")
    st.components.v2.component(
        "tokviz-assets", js=asset("bundle/app.js"), css=asset("bundle/app.css"), isolate_styles=False
    )(key="assets")
    stubs = [
        st.Page(page.stub, title=page.title, url_path=page.name.replace("_", "-"), default=place == 0)
        for place, page in enumerate(PAGES.values())
    ]
    st.navigation(stubs, position="top").run()


def show(name: str) -> None:
    """Draw the page of that name."""
    if "session" not in st.session_state:
        st.session_state["session"] = Session(connection_policy())
    session: Session = st.session_state["session"]
    end_when_left(session)
    take_messages(session)
    session.state(Address).open_link()
    page = PAGES[name]
    visit = page.visit(session)
    visit.load_if_quick()
    with session.lock:  # An action on the direct line must not change what the widgets are being drawn from.
        page.widgets(visit)
        session.widgets_are_stale, session.last_page = False, name
    workbench(session, page)
