"""The worker that holds the model. The app so never imports torch, and a run can be stopped at any moment."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Literal

import psutil

from tokviz.errors import first_line
from tokviz.jobs import Progress
from tokviz.workers import Worker, WorkerCrashError, call_back

Task = Literal["prove", "attend"]

_worker = Worker()
stop = _worker.stop


@dataclass(frozen=True)
class App:
    """What the model's process can ask of the app."""

    progress: Progress
    decode: Callable[[list[int]], str]
    tokens: Callable[[list[int]], list[str]]


class ModelFault(Exception):
    """What the model does wrong, worded to follow its name."""


def run(task: Task, inputs: object, app: App) -> Any:
    """If `app.progress` raises, the process is ended and the model with it."""
    latest: tuple[str, float | None] = ("Starting torch", None)

    def progress(step: str, fraction: float | None) -> None:
        nonlocal latest
        latest = step, fraction
        app.progress(step, fraction)

    callbacks = vars(app) | {"progress": progress}
    try:
        return _worker.call(
            _perform, task, inputs, seconds=None, callbacks=callbacks, meanwhile=lambda: app.progress(*latest)
        )
    except WorkerCrashError:
        raise ModelFault("stopped its process, most likely for want of memory") from None


def _perform(task: Task, inputs: object) -> object:
    app = App(partial(call_back, "progress"), partial(call_back, "decode"), partial(call_back, "tokens"))
    try:
        return getattr(import_module("tokviz.proof.running"), task)(inputs, app)
    except ModelFault:
        raise
    except Exception as error:  # A model can fail in any way, and the app could not unpickle an error of torch's.
        raise RuntimeError(first_line(error)) from None


def held_bytes() -> int:
    """The memory of the model that is kept between runs. The next takes its place, so this counts as free."""
    with suppress(psutil.Error):
        if pid := _worker.pid:
            return psutil.Process(pid).memory_info().rss
    return 0
