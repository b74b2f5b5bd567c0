"""The process that runs templates. A link can carry one that never ends, and a thread cannot be stopped."""

import atexit
import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokviz.case import limits
from tokviz.errors import TokvizError

_SECONDS_TO_START = 60
# A second process lets other visitors go on while one template runs into its limit.
_SLOTS = threading.BoundedSemaphore(2)


class EndlessTemplateError(TokvizError):
    """A template ran into its limit of time."""


class _Worker:
    def __init__(self) -> None:
        # -P keeps the script's folder off the import path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        if self.ask(b"", _SECONDS_TO_START) is None:
            raise TokvizError("The process that runs chat templates did not start: reinstall tokviz.")

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, line: bytes, seconds: float) -> Any:
        """The answer, or None if the process had to be killed or died."""
        assert self._process.stdin and self._process.stdout
        deadline = threading.Timer(seconds, self._process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
            return json.loads(self._process.stdout.readline())
        except BaseException as error:
            self.stop()
            if isinstance(error, OSError | ValueError):
                return None
            raise
        finally:
            deadline.cancel()

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()


_idle: list[_Worker] = []


@atexit.register
def _stop_all() -> None:
    for worker in _idle:
        worker.stop()


def run_template(request: dict[str, Any]) -> list[dict[str, Any]]:
    """The result of each of the request's jobs. worker.py describes both."""
    line = json.dumps({**request, "limit": limits.CHARACTERS}, default=str).encode() + b"\n"
    with _SLOTS:
        try:
            worker: _Worker | None = _idle.pop()
        except IndexError:
            worker = None
        if not (worker and worker.is_alive):
            worker = _Worker()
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
