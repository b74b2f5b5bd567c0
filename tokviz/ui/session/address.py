"""The share link in the browser's address bar."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from tokviz.case.links import PARAMETER, from_link
from tokviz.errors import TokvizError
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit


@dataclass
class Address(State):
    # The last link that was opened, and the case as it was then.
    _link: str | None = None
    _values: dict[str, Any] | None = None

    def open_link(self) -> None:
        packed, visit = st.query_params.get(PARAMETER), self.session.state(Visit)
        if packed is None or packed == self._link:
            return
        try:
            visit.open("", from_link(packed))
            visit.steps.clear()
        except TokvizError as error:
            visit.complaint = str(error)
        self._link, self._values = packed, visit.values

    def drop_stale_link(self) -> None:
        """Once the case has changed, the address bar must not pass for a link to it."""
        if self._link and self.session.state(Visit).values != self._values:
            st.query_params.pop(PARAMETER, None)
            self._link = None
