"""The worker that holds the model. The app so never imports torch, and a run can be stopped at any moment."""

from contextlib import suppress
from importlib import import_module
from typing import Any, Literal

import psutil

from tokviz.checkpoints import Checkpoint
from tokviz.errors import first_line
from tokviz.jobs import Progress
from tokviz.workers import Callbacks, Worker, WorkerCrashError

Task = Literal["prove", "attend"]

_worker = Worker()
stop = _worker.stop


class ModelFault(Exception):
    """What the model does wrong, worded to follow its name."""


def run(task: Task, inputs: object, checkpoint: Checkpoint, progress: Progress) -> Any:
    """If `progress` raises, the process is ended and the model with it."""
    latest: tuple[str, float | None] = ("Starting torch", None)

    def report(step: str, fraction: float | None) -> None:
        nonlocal latest
        latest = step, fraction
        progress(step, fraction)

    asks: Callbacks = {"progress": report, "decode": checkpoint.decode, "tokens": checkpoint.tokens}
    try:
        return _worker.call(_perform, task, inputs, seconds=None, callbacks=asks, meanwhile=lambda: progress(*latest))
    except WorkerCrashError:
        raise ModelFault("stopped its process, most likely for want of memory") from None


def _perform(task: Task, inputs: object) -> object:
    try:
        return getattr(import_module("tokviz.proof.running"), task)(inputs)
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
