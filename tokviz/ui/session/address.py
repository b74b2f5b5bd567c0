"""The share link in the browser's address bar."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import streamlit as st

from tokviz.case.links import PARAMETER, from_link
from tokviz.errors import TokvizError
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit


@dataclass
class Address(State):
    # The links that were opened. Back can bring one into the address again, and must not undo the work since.
    _opened: set[str] = field(default_factory=set)
    # The last of them with its case, and the one that is in the address now.
    _linked: tuple[str, Mapping[str, object]] | None = None
    _current: str | None = None

    def open_link(self) -> None:
        self._current = packed = st.query_params.get(PARAMETER)
        visit = self.session.state(Visit)
        if packed is None or packed in self._opened:
            return
        try:
            if self._opened or visit.history.past or self.session.done:
                visit.open("Opened a link", from_link(packed))
            else:
                visit.start(from_link(packed))
        except TokvizError as error:
            visit.complaint = str(error)
        self._opened.add(packed)
        self._linked = packed, visit.values

    @property
    def is_stale(self) -> bool:
        """Once the case has changed, the address must not pass for a link to it."""
        return self._current is not None and self._linked != (self._current, self.session.state(Visit).values)
