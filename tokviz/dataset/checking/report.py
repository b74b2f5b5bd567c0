"""The result of checking a whole set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tokviz.case import Case
from tokviz.dataset.checking.checker import groups, with_row_names
from tokviz.dataset.checking.findings import SetFinding
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.readers.rows import DataRow
from tokviz.errors import TokvizError
from tokviz.findings import Finding, find
from tokviz.report import Report
from tokviz.wording import count, listing, percent, quote

_WORST_ROWS = 4


@dataclass(frozen=True)
class SetReport:
    tally: Tally
    found: Sequence[SetFinding]
    max_length: int | None
    # Whether the data ended before the limit on rows did.
    is_whole: bool = True
    # How many rows also went through a collator.
    collated: int = 0

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(each.finding for each in self.found)

    @property
    def rows_read(self) -> int:
        return self.tally.sizes.counts.total() + self.tally.skipped.total

    @property
    def summary(self) -> str:
        rows, columns = count(self.rows_read, "row"), self.tally.checker.columns
        named = f", from {listing(map(quote, columns.names))}" if columns.shape == "plain" else ""
        parts = [
            f"Read all {rows} as {columns.says}{named}."
            if self.is_whole
            else f"Read only the first {rows}, as {columns.says}{named}. Raise the limit to read more.",
            f"{self.collated:,} also went through the collator." if self.collated else "",
            learned_line(self.tally) or "",
        ]
        return " ".join(filter(None, parts))

    @property
    def all_clear(self) -> str | None:
        if any(finding.severity != "note" for finding in self.findings):
            return None
        return f"No {'warning or error' if self.findings else 'problem'} was found. {self.tally.coverage or ''}".strip()

    def to_dict(self) -> dict[str, Any]:
        tally = self.tally
        return {
            "findings": [finding.to_dict() for finding in self.findings],
            "count": tally.sizes.counts.total(),
            "skipped": tally.skipped.total,
            "max": max(tally.sizes.counts, default=0),
            "max_length": self.max_length,
            "learned": learned_dict(tally),
            "read": {
                "shape": tally.checker.columns.shape,
                "rows": self.rows_read,
                "whole": self.is_whole,
                "collated": self.collated,
            },
            "summary": self.summary,
            "checked": list(tally.coverage.checked) if tally.coverage else [],
            "not_checked": [
                {"what": what, "why": why} for what, why in (tally.coverage.not_checked if tally.coverage else ())
            ],
        }

    @cached_property
    def worst(self) -> Report:
        """A few rows of the gravest finding, or else the longest rows."""
        listed = next((each for each in self.found if each.rows), None)
        rows = listed.rows if listed else [row for _, row in self.tally.sizes.most]
        if listed and listed.batch:
            return Report(listed.batch.case, find(listed.batch), listed.batch)
        shown = next(groups(rows[:_WORST_ROWS]))
        try:
            batch = self.tally.checker.batch(shown)
        except TokvizError:  # Together they are past the limits of a case.
            batch = self.tally.checker.batch(shown := shown[:1])
        batch = with_row_names(batch, shown)
        return Report(case_of(self.tally, shown, self.max_length), find(batch), batch)


def case_of(tally: Tally, rows: Sequence[DataRow], max_length: int | None) -> Case:
    """The rows as a case for the explorer, cut as they will be."""
    keys = tally.checker.keys(rows)
    if tally.kind != "ids":
        return Case.from_dict({**keys, **({"truncation": True, "max_length": max_length} if max_length else {})})
    batch = tally.checker.batch(rows)
    if max_length and not batch.pairs:
        widths = [len(row) for row in batch.rows]
        per_token = (
            name
            for name, values in keys["batch"].items()
            if [len(each) for each in values if isinstance(each, list)] == widths
        )
        keys["batch"] |= {name: [each[:max_length] for each in keys["batch"][name]] for name in per_token}
    return Case.from_dict({**keys, "task": batch.case.task, "max_length": max_length if batch.pairs else None})


def learned_dict(tally: Tally) -> dict[str, Any] | None:
    share = tally.learned / (tally.labelled or 1)
    return {"tokens": tally.learned, "of": tally.labelled, "share": round(share, 6)} if tally.labelled else None


def learned_line(tally: Tally) -> str | None:
    if not tally.labelled:
        return None
    on_answers = tally.kind in ("chats", "completions") and tally.checker.settings.get("label_rule") in (None, "answer")
    how = ", with labels on the answers alone" if on_answers else ""
    return f"{percent(tally.learned / tally.labelled).capitalize()} of the tokens are learned{how}."
