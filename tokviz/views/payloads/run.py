"""The bar that steps through a recording, as web/app/run-bar.js draws it."""

from typing_extensions import TypedDict

from tokviz.runs.tour import Tour


class RunPayload(TypedDict):
    calls: list[str]
    at: int
    isChanged: bool
    """Whether the case is no longer that call's."""
    error: str | None
    remarks: tuple[str, ...]
    lines: tuple[str, ...]
    """About the whole run."""


def run_payload(tour: Tour, at: int, is_changed: bool) -> RunPayload:
    return {
        "calls": [f"{each.title}: {'raised, ' if each.error else ''}{each.verdict}" for each in tour.steps],
        "at": at,
        "isChanged": is_changed,
        "error": tour.steps[at].error,
        "remarks": tour.steps[at].remarks,
        "lines": tour.lines,
    }
