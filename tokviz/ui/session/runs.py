"""The recordings that a visitor can step through."""

import os
import threading
from pathlib import Path

from cachetools import cached

from tokviz.case.links import RECORDING_VARIABLE
from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError
from tokviz.runs.saved import judge_saved
from tokviz.runs.tour import Tour
from tokviz.wording import quote


@cached({}, condition=threading.Condition())
def opening_tour() -> Tour | None:
    """The run that this server was started to show. It is judged once, for all visitors."""
    file = os.environ.get(RECORDING_VARIABLE)
    return Tour.of(judge_saved(Path(file).read_bytes(), "The run")) if file else None


def uploaded_tour(data: bytes, name: str, policy: Policy) -> Tour:
    if policy.only_named:
        raise TokvizError("This server opens only the tokenizers that its host named: run tokviz audit on the file.")
    tour = Tour.of(judge_saved(data, name, policy.is_guest))
    if not tour.steps:
        raise TokvizError(f"{quote(name)} holds no batch to show: run tokviz audit on it to see why.")
    return tour
