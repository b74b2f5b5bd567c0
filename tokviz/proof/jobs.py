"""Proofs in the background, one at a time, so that the app stays usable and one model is in memory."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Generic, TypeVar

from tokviz.checkpoints import Policy
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line
from tokviz.proof.outcome import Proof
from tokviz.proof.weights import Progress, fetch, find_weights

T = TypeVar("T")
_ONE_AT_A_TIME = threading.Lock()


class Job(Generic[T]):
    """Work on a thread of its own, which a page can look in on."""

    def __init__(self, work: Callable[[Progress], T]) -> None:
        self.step = "Starting"
        self.fraction: float | None = None
        self.result: T | None = None
        self.error: TokvizError | None = None
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        """Stop at the next report of progress."""
        self._cancelled = True

    def _report(self, step: str, fraction: float | None) -> None:
        if self._cancelled:
            raise CancelledError
        self.step, self.fraction = step, fraction

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            self.result = work(self._report)
        except CancelledError:
            pass
        except TokvizError as error:
            self.error = error
        except Exception as error:  # A model can fail in any way, and the page must say so.
            self.error = TokvizError(f"The model could not run this batch ({first_line(error)}): try another model.")


def run_proof(batch: Batch, policy: Policy, progress: Progress) -> Proof:
    while not _ONE_AT_A_TIME.acquire(timeout=0.2):
        progress("Waiting for another proof to finish", None)
    try:
        weights = find_weights(batch.checkpoint, policy)
        folder = fetch(weights, policy, progress)
        from tokviz.proof.running import prove

        return prove(batch, folder, weights.kind, progress)
    finally:
        _ONE_AT_A_TIME.release()
