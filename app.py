"""Starts the app and routes to its pages."""

import streamlit as st
from starlette.middleware import Middleware

from tokviz.ui.connections import mark_owner
from tokviz.ui.departure import watch_departures
from tokviz.ui.frame import configure


def main() -> None:
    configure()
    pages = [
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/fix_padding.py", title="Fix padding", url_path="fix-padding"),
        st.Page("pages/compare.py", title="Compare", url_path="compare"),
        st.Page("pages/dataset.py", title="Dataset", url_path="dataset"),
        st.Page("pages/checkpoint.py", title="Checkpoint", url_path="checkpoint"),
        st.Page("pages/learn.py", title="Learn", url_path="learn"),
    ]
    st.navigation(pages, position="top").run()


# With a pages/ folder beside it, a plain script is skipped when a link opens one of the pages cold.
app = st.App(main, middleware=[Middleware(mark_owner), Middleware(watch_departures)])
