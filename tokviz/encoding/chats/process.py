"""The process that runs templates. A link can carry one that never ends, and a thread cannot be stopped."""

import atexit
import json
import threading
from pathlib import Path
from typing import Any

from tokviz.case import limits
from tokviz.errors import TokvizError
from tokviz.workers import Worker

_SECONDS_TO_START = 60
# A second process lets other visitors go on while one template runs into its limit.
_SLOTS = threading.BoundedSemaphore(2)


class EndlessTemplateError(TokvizError):
    """A template ran into its limit of time."""


def _start() -> Worker:
    worker = Worker(Path(__file__).with_name("worker.py"))
    if worker.ask(b"", _SECONDS_TO_START) is None:
        raise TokvizError("The process that runs chat templates did not start: reinstall tokviz.")
    return worker


_idle: list[Worker] = []


@atexit.register
def _stop_all() -> None:
    for worker in _idle:
        worker.stop()


def run_template(request: dict[str, Any]) -> list[dict[str, Any]]:
    """The result of each of the request's jobs. worker.py describes both."""
    line = json.dumps({**request, "limit": limits.CHARACTERS}, default=str).encode() + b"\n"
    with _SLOTS:
        try:
            worker: Worker | None = _idle.pop()
        except IndexError:
            worker = None
        if not (worker and worker.is_alive):
            worker = _start()
        answer = worker.ask(line, limits.TEMPLATE_SECONDS)
        if answer is None:
            raise EndlessTemplateError(
                f"The chat template was stopped at the limit of {limits.TEMPLATE_SECONDS} seconds: "
                "look for a loop that is too long."
            )
        _idle.append(worker)
    limits.check_characters(answer.get("characters", 0))
    results: list[dict[str, Any]] = answer["results"]
    return results
