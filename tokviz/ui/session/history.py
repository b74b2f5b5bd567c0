"""Undo and redo over drafts, which are never changed in place."""

from dataclasses import dataclass, field
from typing import Literal

from tokviz.ui.session.draft import Draft

Way = Literal["undo", "redo"]
_MOST_STEPS = 200


@dataclass
class History:
    now: Draft
    # Each holds the name of a step, and the value on its other side.
    past: list[tuple[str, Draft]] = field(default_factory=list)
    future: list[tuple[str, Draft]] = field(default_factory=list)
    _gesture: str | None = None

    def record(self, label: str, value: Draft, gesture: str | None = None) -> None:
        """Steps in a row of the same `gesture`, such as typing or one drag, count as one."""
        if value == self.now:
            return
        if gesture is None or gesture != self._gesture:
            self.past = [*self.past[1 - _MOST_STEPS :], (label, self.now)]
        self.now, self.future, self._gesture = value, [], gesture

    def travel(self, way: Way) -> None:
        source, target = (self.past, self.future) if way == "undo" else (self.future, self.past)
        if source:
            label, value = source.pop()
            target.append((label, self.now))
            self.now, self._gesture = value, None
