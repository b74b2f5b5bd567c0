"""What every page starts with: the visit, its link, and the look of the page."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from tokviz.errors import TokvizError
from tokviz.links import PARAMETER, from_link
from tokviz.ui.connections import connection_policy
from tokviz.ui.departure import end_when_left
from tokviz.ui.picker import picker
from tokviz.ui.sidebar import call_settings
from tokviz.ui.visit import Visit
from tokviz.views.assets import script, styles

_HERE = Path(__file__).parent


def configure() -> None:
    st.set_page_config(page_title="tokviz", page_icon=_HERE / "icon.svg", layout="wide")
    st.html(_HERE / "frame.css")
    st.components.v2.component(
        "tokviz-assets",
        js=script("app") + 'export default modules["app"].install;',
        css=styles("theme", "report", "tokens", "why", "app", "learn", "padding", "checkpoints", "dataset"),
        isolate_styles=False,
    )(key="assets")


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit(connection_policy())
    visit: Visit = st.session_state["visit"]
    end_when_left(visit)
    return visit


def begin_page(settings: Callable[[Visit], None] | None = call_settings) -> Visit:
    """`settings` draws the sidebar's controls under the checkpoint picker."""
    visit = current_visit()
    packed = st.query_params.get(PARAMETER)
    if packed is not None and packed != visit.link:
        visit.link = packed
        try:
            visit.open("", from_link(packed))
            visit.steps.clear()
        except TokvizError as error:
            visit.complaint = str(error)
    # This run draws the sidebar anew.
    st.session_state.pop("sidebar_is_stale", None)
    with st.sidebar:
        picker(visit)
        if settings:
            settings(visit)
    return visit
