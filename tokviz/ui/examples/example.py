"""A case that shows one thing."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Example:
    group: str
    title: str
    note: str
    case: dict[str, Any]
    # The finding that it is there to show.
    shows: str | None = None
