"""A guest's heavy case is worked out in a second process, since Python runs only one thread at a time.

That process has a low priority. Heavy cases wait for each other, and nobody else waits.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from math import prod

import psutil

from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError, as_sentence
from tokviz.process_settings import take_over
from tokviz.report import load_and_report
from tokviz.views.payloads.explore import explored
from tokviz.views.payloads.report import Tab
from tokviz.views.payloads.why import Focus
from tokviz.workers import Worker, WorkerError, WorkerTimeoutError

# In the app's own process, a case of this many characters or cells holds the others up for some tens of milliseconds.
_HEAVY = 50_000
# The processor runs once for each size of picture, for up to a quarter of a second, and longer on a large one.
_MOST_SIZES, _MOST_PIXELS = 3, 25_000_000
_SECONDS = 180


def is_heavy(case: Case) -> bool:
    rows = len(case.texts or case.chats or case.words or ())
    padding = rows * (case.max_length or 0) if case.padding == "max_length" else 0
    sizes = set(_picture_sizes(case))
    has_heavy_pictures = len(sizes) > _MOST_SIZES or sum(map(prod, sizes)) > _MOST_PIXELS
    return has_heavy_pictures or len(case.model_dump_json(exclude_none=True)) + padding > _HEAVY


def _picture_sizes(case: Case) -> Iterator[tuple[int, int]]:
    for message in chain.from_iterable(case.to_dict()["chats"] if case.chats else ()):
        for part in message["content"] if isinstance(message.get("content"), list) else ():
            match part:
                case {"width": int(width), "height": int(height)}:
                    yield width, height


def _initialize() -> None:
    take_over()
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))


_worker = Worker(_initialize)


def explored_apart(case: Case, policy: Policy, tab: Tab, focus: Focus) -> str:
    """The payload comes as JSON and stays so, since to build its objects here would hold the others up."""
    try:
        return _worker.call(_explored, case, policy, tab, focus, seconds=_SECONDS)
    except WorkerError as error:
        lacking = "time" if isinstance(error, WorkerTimeoutError) else "memory"
        raise TokvizError(
            f"This case took the server too much {lacking}: shorten it, or run tokviz yourself."
        ) from None


def _explored(case: Case, policy: Policy, tab: Tab, focus: Focus) -> str:
    with as_sentence():
        return explored(load_and_report(case, policy), tab, focus)
