"""Long work in the background, so that the page stays usable."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from tokviz.errors import TokvizError, as_sentence

T = TypeVar("T")
# Says what is going on, and how far it has come (0 to 1) where that is known. It may raise to cancel.
Progress = Callable[[str, float | None], None]


class _Cancelled(BaseException):
    """No `Exception`, so that it passes the handlers of the work that it stops."""


class Job(Generic[T]):
    """Work on a thread of its own, which a page can look in on."""

    def __init__(self, work: Callable[[Progress], T]) -> None:
        self.step = "Starting"
        self.fraction: float | None = None
        self.result: T | None = None
        self.error: TokvizError | None = None
        self.cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def outcome(self) -> T | None:
        """The result, or None while the work runs. It raises the work's error."""
        if self.error:
            raise self.error.with_traceback(None)
        return None if self.running else self.result

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        """Stop at the next report of progress."""
        self.cancelled = True

    def _report(self, step: str, fraction: float | None) -> None:
        if self.cancelled:
            raise _Cancelled
        self.step, self.fraction = step, fraction

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            with as_sentence():
                self.result = work(self._report)
        except TokvizError as error:
            self.error = error
        except _Cancelled:
            pass


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of a call that has no deadline of its own, or `TimeoutError`. The call itself cannot be stopped."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer.result(seconds)
