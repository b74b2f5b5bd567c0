"""Undo and redo over values that are never changed in place."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")
_MOST_STEPS = 200


@dataclass
class History(Generic[T]):
    now: T
    # Each holds the name of a step, and the value on its other side.
    past: list[tuple[str, T]] = field(default_factory=list)
    future: list[tuple[str, T]] = field(default_factory=list)
    _open_step: str | None = None

    def record(self, label: str, value: T, merges: bool = False) -> None:
        """With `merges`, a run of steps of the same name counts as one."""
        if value == self.now:
            return
        if not (merges and label == self._open_step):
            self.past = [*self.past[1 - _MOST_STEPS :], (label, self.now)]
        self.now, self.future, self._open_step = value, [], label if merges else None

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def _step(self, source: list[tuple[str, T]], target: list[tuple[str, T]]) -> None:
        if source:
            label, value = source.pop()
            target.append((label, self.now))
            self.now, self._open_step = value, None
