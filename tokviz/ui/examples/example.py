"""A case that shows one thing."""

from dataclasses import dataclass

from tokviz.tracebacks.known import KnownError
from tokviz.ui.case_keys import CaseKeys


@dataclass(frozen=True)
class Example:
    title: str
    note: str
    case: CaseKeys
    # The finding that it is there to show.
    shows: str | None = None
    error: KnownError | None = None
