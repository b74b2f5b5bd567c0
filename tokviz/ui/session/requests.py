"""The browser's outbox, as it comes with a request through Streamlit."""

from typing import Any

import streamlit as st

COMPONENT_KEY = "workbench"
_HANDLED = "handled-outbox"


def sent_outbox() -> Any:
    return st.session_state.get(COMPONENT_KEY, {}).get("outbox")


def brings_actions() -> bool:
    """In a widget's callback: whether the request has another outbox than the last one."""
    return bool(sent_outbox() != st.session_state.get(_HANDLED))


def note_handled() -> None:
    st.session_state[_HANDLED] = sent_outbox()
