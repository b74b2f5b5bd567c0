"""The process that runs templates. A link can carry one that never ends, and a thread cannot be stopped."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokviz import template_worker
from tokviz.case import limits
from tokviz.errors import TokvizError
from tokviz.workers import Worker, WorkerCrashError, WorkerTimeoutError

# A second process lets other visitors go on while one template runs into its limit.
_SLOTS = threading.BoundedSemaphore(2)
# A request waits for its turn about as long as it takes to start that process.
_TURN, _PATIENCE = threading.Lock(), 0.2


class EndlessTemplateError(TokvizError):
    """A template ran into its limit of time."""


_idle: list[Worker] = []


def start_ahead() -> None:
    """Have a process start while this one does something else."""
    if not _idle and not _TURN.locked():
        worker = Worker(template_worker.initialize)
        worker.start()
        _idle.append(worker)


@contextmanager
def _renderer() -> Iterator[Worker]:
    has_turn = _TURN.acquire(timeout=_PATIENCE)
    try:
        with _SLOTS:
            try:
                worker = _idle.pop()
            except IndexError:
                worker = Worker(template_worker.initialize)
            try:
                worker.wait_until_ready()
            except Exception as error:
                raise TokvizError("The process that runs chat templates did not start: reinstall tokviz.") from error
            yield worker
            _idle.append(worker)
    finally:
        if has_turn:
            _TURN.release()


def run_template(request: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """For each of the request's jobs, the result of each of its chats. template_worker.py describes both."""
    # As JSON, so that a template is given plain data, whatever objects a program has put into its chats.
    request_json = json.dumps({**request, "limit": limits.CHARACTERS}, default=str)
    try:
        with _renderer() as worker:
            answer = worker.call(template_worker.answer, request_json, seconds=limits.TEMPLATE_SECONDS)
    except WorkerTimeoutError:
        raise EndlessTemplateError(
            f"The chat template was stopped at the limit of {limits.TEMPLATE_SECONDS} seconds: "
            "look for a loop that is too long."
        ) from None
    except (WorkerCrashError, MemoryError):
        raise TokvizError(
            "The chat template crashed the process that runs it, most likely for want of memory: "
            "look for a value that grows too large."
        ) from None
    limits.check_characters(answer.get("characters", 0))
    results: list[list[dict[str, Any]]] = answer["results"]
    return results
