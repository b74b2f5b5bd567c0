"""Starts the app."""

import streamlit as st
from starlette.middleware import Middleware

from tokviz.process_settings import take_over
from tokviz.ui.direct import DIRECT_LINE
from tokviz.ui.session.connections import mark_owner
from tokviz.ui.session.departure import watch_departures
from tokviz.ui.starting import load_ahead

take_over()


def main() -> None:
    from tokviz.ui.frame import navigate  # Here, so that the server answers the browser meanwhile.

    navigate()


# With a pages/ folder beside it, a plain script is skipped when a link opens one of the pages cold.
app = st.App(
    main, lifespan=load_ahead, routes=[DIRECT_LINE], middleware=[Middleware(mark_owner), Middleware(watch_departures)]
)
