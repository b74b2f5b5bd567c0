"""A script in a process of its own, for work that may never end or may abort: JSON lines go in and come out."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def environment() -> dict[str, str]:
    """For a process that must find this very tokviz, installed or not."""
    paths = filter(None, (str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


class Worker:
    def __init__(self, script: Path, *arguments: str) -> None:
        # -P keeps the script's folder off the import path.
        command = [sys.executable, "-P", str(script), *arguments]
        # After each read a thread must wait for Python's lock again, so the reads are large.
        self._process = subprocess.Popen(
            command,
            bufsize=2**20,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment(),
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, line: bytes, seconds: float, read: Callable[[bytes], Any] = json.loads) -> Any:
        """The answer, or None if the process had to be killed or died. `read` raises ValueError for a broken line."""
        assert self._process.stdin and self._process.stdout
        deadline = threading.Timer(seconds, self._process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            self._process.stdin.write(line)
            self._process.stdin.flush()
            return read(self._process.stdout.readline())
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
