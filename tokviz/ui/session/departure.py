"""Ending a session once its tab has been gone for as long as Streamlit would take it back.

Left alone, Streamlit keeps a closed tab's state, uploads included, until enough others have pushed it out.
"""

import asyncio
from secrets import compare_digest

import streamlit as st
from starlette.types import ASGIApp, Receive, Scope, Send

from tokviz.ui.session.session import Session
from tokviz.ui.streamlit_internals import close_session, is_connected, resumed_sessions, session_id

# By Streamlit's session id.
_sessions: dict[str, Session] = {}
_endings: dict[str, asyncio.TimerHandle] = {}


def end_when_left(session: Session) -> None:
    if id := session_id():
        _sessions[id] = session


def living_session(id: str) -> Session | None:
    """By tokviz's own id."""
    return next((each for each in list(_sessions.values()) if compare_digest(each.id.encode(), id.encode())), None)


def watch_departures(app: ASGIApp) -> ASGIApp:
    """The middleware that sees tabs go and come back."""

    async def watching(scope: Scope, receive: Receive, send: Send) -> None:
        for session in _endings.keys() & resumed_sessions(scope):
            _endings.pop(session).cancel()
        try:
            await app(scope, receive, send)
        finally:
            if scope["type"] == "websocket":
                _start_endings()

    return watching


def _start_endings() -> None:
    # A second early, while Streamlit can still find the session to close it.
    seconds = st.get_option("server.disconnectedSessionTTL") - 1
    for session in list(_sessions):
        if session not in _endings and not is_connected(session):
            _endings[session] = asyncio.get_running_loop().call_later(seconds, _end, session)


def _end(session: str) -> None:
    del _endings[session]
    if not is_connected(session):
        close_session(session)
        _sessions.pop(session).end()
