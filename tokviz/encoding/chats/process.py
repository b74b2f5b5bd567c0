"""The process that runs templates. A link can carry one that never ends, and a thread cannot be stopped."""

import atexit
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokviz.case import limits
from tokviz.errors import TokvizError
from tokviz.workers import Worker

_SECONDS_TO_START = 60
# A second process lets other visitors go on while one template runs into its limit.
_SLOTS = threading.BoundedSemaphore(2)
# A request waits for its turn about as long as it takes to start that process.
_TURN, _PATIENCE = threading.Lock(), 0.2


class EndlessTemplateError(TokvizError):
    """A template ran into its limit of time."""


class _Renderer(Worker):
    def __init__(self) -> None:
        super().__init__(Path(__file__).with_name("worker.py"))
        self._has_started = False

    def render(self, line: bytes) -> Any:
        if not self._has_started and self.ask(b"", _SECONDS_TO_START) is None:
            raise TokvizError("The process that runs chat templates did not start: reinstall tokviz.")
        self._has_started = True
        return self.ask(line, limits.TEMPLATE_SECONDS)


_idle: list[_Renderer] = []


@atexit.register
def _stop_all() -> None:
    for worker in _idle:
        worker.stop()


def start_ahead() -> None:
    """Have a process start while this one does something else."""
    if not _idle and not _TURN.locked():
        _idle.append(_Renderer())


@contextmanager
def _renderer() -> Iterator[_Renderer]:
    has_turn = _TURN.acquire(timeout=_PATIENCE)
    try:
        with _SLOTS:
            try:
                idle = _idle.pop()
            except IndexError:
                idle = None
            yield (worker := idle if idle and idle.is_alive else _Renderer())
            _idle.append(worker)
    finally:
        if has_turn:
            _TURN.release()


def run_template(request: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """For each of the request's jobs, the result of each of its chats. worker.py describes both."""
    line = json.dumps({**request, "limit": limits.CHARACTERS}, default=str).encode() + b"\n"
    with _renderer() as worker:
        answer = worker.render(line)
        if answer is None:
            raise EndlessTemplateError(
                f"The chat template was stopped at the limit of {limits.TEMPLATE_SECONDS} seconds: "
                "look for a loop that is too long."
            )
    limits.check_characters(answer.get("characters", 0))
    results: list[list[dict[str, Any]]] = answer["results"]
    return results
