"""A finding and its fixes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tokviz.encoding import Cells

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Fix:
    """A change to the case, advice on what lies outside the case, or both."""

    label: str
    set: Mapping[str, Any] = field(default_factory=dict)
    unset: tuple[str, ...] = ()
    advice: str = ""
    code: str = ""

    def to_dict(self) -> dict[str, Any]:
        advice = "\n".join(filter(None, (self.advice, self.code))) or None
        return {"label": self.label, "set": dict(self.set), "unset": list(self.unset), "advice": advice}


class Fault(NamedTuple):
    """What a rule saw. With the rule's code and severity it is a `Finding`, which describes the fields."""

    headline: str
    detail: str
    cells: tuple[Cells, ...] = ()
    fixes: tuple[Fix, ...] = ()
    line: str = "tokens"
    beside: tuple[tuple[str, str], ...] = ()
    # In place of the rule's usual one.
    severity: Severity | None = None
    # What was found, for a rule that restates its finding for a data set.
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """Programs can rely on `code`, `severity`, `message`, `cells`, `fixes`, `count`, `examples`, `where`."""

    code: str
    severity: Severity
    # What is wrong, and then why it matters.
    headline: str
    detail: str
    cells: tuple[Cells, ...] = ()
    fixes: tuple[Fix, ...] = ()
    # The line of the grid that the cells are marked in.
    line: str = "tokens"
    # Texts to draw side by side, each with its name.
    beside: tuple[tuple[str, str], ...] = ()
    # About a data set: how many rows it holds for. `examples` has the indices of some, from 0.
    count: int | None = None
    examples: tuple[int, ...] = ()
    # About a run, whose batches those two count: the line of the user's code that led to the call.
    where: str | None = None

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail}".strip()

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "cells": [list(cells) for cells in self.cells],
            "fixes": [fix.to_dict() for fix in self.fixes],
            **({} if self.count is None else {"count": self.count, "examples": list(self.examples)}),
            **({"where": self.where} if self.where else {}),
        }


def merged(cells: Iterable[Cells]) -> tuple[Cells, ...]:
    """The cells in order, with neighbours joined into one range."""
    ranges: list[Cells] = []
    for row, start, stop in sorted(cells):
        if ranges and ranges[-1][0] == row and ranges[-1][2] >= start:
            ranges[-1] = (row, ranges[-1][1], max(stop, ranges[-1][2]))
        elif start < stop:
            ranges.append((row, start, stop))
    return tuple(ranges)


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))
