"""Sharing a set's rows between this process and a helper on each other core."""

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from typing import Any, TypeVar

from tokviz.dataset.checking.checker import Checker
from tokviz.dataset.readers.rows import DataRow
from tokviz.process_settings import take_over
from tokviz.workers import Worker, WorkerError

T = TypeVar("T")
Work = Callable[[Checker, list[DataRow]], T]

# A helper takes seconds to start and has a tokenizer of its own, so a small set goes without.
_SECONDS_ALONE = 1.0
_MOST_HELPERS = 7
_PARTS_A_HELPER = 3
_started: list[Worker] = []
# In a helper.
_checker: Checker


def start_helpers() -> None:
    """Have the helpers start while this process does something else."""
    from loky import cpu_count

    while len(_started) < min(cpu_count() - 1, _MOST_HELPERS):
        _started.append(worker := Worker(_initialize))
        worker.start()


def on_all_cores(work: Work[T], checker: Checker, parts: Iterable[list[DataRow]]) -> Iterator[T]:
    """The result for each part, in order. Whatever a helper cannot do is done here."""
    # Guests take no more than one core, and another library's tokenizer cannot be sent.
    may_share = not (checker.checkpoint.is_shared or checker.checkpoint.facts.engine)
    share_at = time.monotonic() + (0 if _started else _SECONDS_ALONE)
    helpers: list[_Helper] = []
    waiting: deque[tuple[list[DataRow], Future[T]]] = deque()

    def next_result() -> T:
        part, future = waiting.popleft()
        return work(checker, part) if future.exception() else future.result()

    with ExitStack() as at_the_end:
        for part in parts:
            if may_share and time.monotonic() >= share_at:
                may_share = False
                start_helpers()
                while _started:
                    helpers.append(_Helper(_started.pop(), checker))
                    at_the_end.callback(helpers[-1].stop)
            helper = next((each for each in helpers if each.has_room), None)
            waiting.append((part, helper.submit(work, part) if helper else _done(work(checker, part))))
            while waiting and (waiting[0][1].done() or len(waiting) > 4 * _PARTS_A_HELPER * len(helpers)):
                yield next_result()
        for place, (part, future) in reversed(list(enumerate(waiting))):
            if future.cancel():  # No helper has begun it, and this process has nothing else to do.
                waiting[place] = part, _done(work(checker, part))
        while waiting:
            yield next_result()


def _done(result: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(result)
    return future


class _Helper:
    def __init__(self, worker: Worker, checker: Checker) -> None:
        self._worker, self._thread = worker, ThreadPoolExecutor(1)
        self._latest: deque[Future[Any]] = deque(maxlen=_PARTS_A_HELPER)
        self._ready = self._thread.submit(lambda: self._call(_keep, pickle.dumps(checker)))

    @property
    def has_room(self) -> bool:
        """Never, if the tokenizer did not arrive, as when its class is defined in the user's script."""
        is_ready = self._ready.done() and not self._ready.exception() and self._worker.pid is not None
        return is_ready and (len(self._latest) < _PARTS_A_HELPER or self._latest[0].done())

    def submit(self, work: Work[T], part: list[DataRow]) -> Future[T]:
        future = self._thread.submit(self._call, _run, work, part)
        self._latest.append(future)
        return future

    def _call(self, function: Callable[..., T], *arguments: object) -> T:
        if self._worker.pid is None:  # A new process would not have the tokenizer, and nothing would stop it.
            raise WorkerError
        return self._worker.call(function, *arguments, seconds=None)

    def stop(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._worker.stop()


def _initialize() -> None:
    take_over()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    import_module("transformers").PreTrainedTokenizerFast  # noqa: B018 - It is imported on first use.


def _keep(checker: bytes) -> None:
    global _checker
    _checker = pickle.loads(checker)


def _run(work: Work[T], part: list[DataRow]) -> T:
    return work(_checker, part)
