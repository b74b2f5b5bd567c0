"""Ending a visit once its tab has been gone for as long as Streamlit would take it back.

Left alone, Streamlit keeps a closed tab's state, uploads included, until enough others have pushed it out.
"""

import asyncio
from contextlib import suppress

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tokviz.ui.visit import Visit


def end_when_left(visit: Visit) -> None:
    if context := get_script_run_ctx():
        _presence(context.session_id, visit)


def _disconnected(presence: tuple[str, Visit]) -> None:
    # A second early, while Streamlit can still find the session to close it.
    seconds = st.get_option("server.disconnectedSessionTTL") - 1
    with suppress(RuntimeError):  # There is no loop while the server shuts down.
        asyncio.get_running_loop().call_later(seconds, _end, *presence)


def _end(session: str, visit: Visit) -> None:
    runtime = get_instance()
    if not runtime.is_active_session(session):
        runtime.close_session(session)
        visit.end()


@st.cache_resource(scope="session", on_release=_disconnected, show_spinner=False)
def _presence(session: str, _visit: Visit) -> tuple[str, Visit]:
    return session, _visit
