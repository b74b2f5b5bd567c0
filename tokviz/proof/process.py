"""The process that holds the model. The app so never imports torch, and a run can be stopped at any moment.

Pickles go both ways. The model's process asks the app to report progress and to decode, and ends with its result.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from tokviz.errors import first_line
from tokviz.jobs import Progress
from tokviz.workers import environment

_LOOK_SECONDS = 0.2


@dataclass(frozen=True)
class App:
    """What the model's process can ask of the app."""

    progress: Progress
    decode: Callable[[list[int]], str]
    tokens: Callable[[list[int]], list[str]]


class ModelFault(Exception):
    """What the model does wrong, worded to follow its name."""


class _Process:
    def __init__(self) -> None:
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "tokviz.proof.running"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment(),
        )
        self.received: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.child.stdout
        with suppress(EOFError, OSError, ValueError, pickle.PickleError):
            while True:
                self.received.put(pickle.load(self.child.stdout))
        self.received.put(("fault", "stopped its process, most likely for want of memory"))

    def send(self, message: object) -> None:
        assert self.child.stdin
        with suppress(OSError):  # The listener reports the end.
            self.child.stdin.write(pickle.dumps(message))
            self.child.stdin.flush()


_running: list[_Process] = []


def run(task: str, specimen: object, app: App) -> Any:
    """For one caller at a time. If `app.progress` raises, the process is ended and the model with it."""
    if not (_running and _running[0].child.poll() is None):
        _running[:] = [_Process()]
    process, step = _running[0], ("Starting torch", None)
    process.send((task, specimen))
    try:
        while True:
            try:
                kind, content = process.received.get(timeout=_LOOK_SECONDS)
            except Empty:
                app.progress(*step)
                continue
            if kind in ("done", "fault", "error"):
                break
            step = content if kind == "progress" else step
            process.send(getattr(app, kind)(*content))
    except BaseException:
        stop()
        raise
    if kind != "done":
        raise (ModelFault if kind == "fault" else RuntimeError)(content)
    return content


@atexit.register
def stop() -> None:
    while _running:
        child = _running.pop().child
        child.kill()
        child.wait()


def held_bytes() -> int:
    """The memory of the model that is kept between runs. The next takes its place, so this counts as free."""
    with suppress(psutil.Error):
        return sum(psutil.Process(each.child.pid).memory_info().rss for each in list(_running))
    return 0


def serve(tasks: Mapping[str, Callable[[Any, App], object]]) -> None:
    """The model's side. It ends when the app does."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a message.

    def send(kind: str, content: object) -> None:
        pickle.dump((kind, content), channel)
        channel.flush()

    def asking(name: str) -> Callable[..., Any]:
        def ask(*arguments: object) -> Any:
            send(name, arguments)
            return pickle.load(sys.stdin.buffer)

        return ask

    app = App(asking("progress"), asking("decode"), asking("tokens"))
    while True:
        task, specimen = pickle.load(sys.stdin.buffer)
        try:
            send("done", tasks[task](specimen, app))
        except Exception as error:  # A model can fail in any way.
            send("fault" if isinstance(error, ModelFault) else "error", first_line(error))
