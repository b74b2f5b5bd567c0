"""The result of checking a whole set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokviz.case import Case
from tokviz.dataset.checking.checker import with_row_names
from tokviz.dataset.checking.doubts import left_out_line
from tokviz.dataset.checking.findings import SetFinding
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.readers.files import LeftOut
from tokviz.dataset.readers.rows import DataRow
from tokviz.errors import TokvizError
from tokviz.findings import Finding, find
from tokviz.findings.coverage import Coverage
from tokviz.findings.finding import SEVERITIES, gravest_first
from tokviz.report import Report, report
from tokviz.wording import count, listing, percent, quote

_WORST_ROWS = 4
# The set that goes without saying.
_UNNAMED = ("", "train_dataset")


@dataclass(frozen=True)
class SetReport:
    tally: Tally
    found: Sequence[SetFinding]
    max_length: int | None
    # Whether the data ended before the limit on rows did.
    is_whole: bool = True
    # How many rows also went through a collator.
    collated: int = 0
    # Which of a trainer's sets this is.
    name: str = ""
    # What was not checked, and why, beside what the rows' own coverage says.
    gaps: tuple[tuple[str, str], ...] = ()
    # The trainer's further sets.
    others: tuple["SetReport", ...] = ()
    # What the data holds beside the rows and columns that were read.
    left_out: Sequence[LeftOut] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return gravest_first(
            replace(each.finding, headline=f"In {part.name}: {each.finding.headline}")
            if part.name not in _UNNAMED
            else each.finding
            for part in (self, *self.others)
            for each in part.found
        )

    @property
    def coverage(self) -> Coverage | None:
        parts = (self, *self.others)
        of_rows = Coverage.of_all([each for part in parts for each in part.tally.coverages])
        gaps = {
            (what if part.name in _UNNAMED or (what, why) in self.gaps else f"{what} in {part.name}", why): None
            for part in parts
            for what, why in part.gaps
        }
        checked = of_rows.checked or (("nothing",) if gaps else ())
        return Coverage(checked, (*of_rows.not_checked, *gaps)) if checked else None

    @property
    def rows_read(self) -> int:
        return self.tally.total

    @property
    def summary(self) -> str:
        return " ".join(f"{part.name}: {part._read}" if self.others else part._read for part in (self, *self.others))

    @property
    def _read(self) -> str:
        rows, columns = count(self.rows_read, "row"), self.tally.checker.columns
        if not self.tally.sizes.counts:
            through = f", of which {self.collated:,} went through the collator" if self.rows_read else ""
            return f"Read {'' if self.is_whole else 'only the first '}{rows}{through}."
        named = f", from {listing(map(quote, columns.names))}" if columns.shape == "plain" else ""
        parts = [
            f"Read {'' if any(each.may_be_rows for each in self.left_out) else 'all '}{rows} as {columns.says}{named}."
            if self.is_whole
            else f"Read only the first {rows}, as {columns.says}{named}. Raise the limit to read more.",
            f"{self.collated:,} also went through the collator." if self.collated else "",
            learned_line(self.tally) or "",
            pictures_line(self.tally) or "",
            left_out_line(self.left_out) or "",
        ]
        return " ".join(filter(None, parts))

    @property
    def all_clear(self) -> str | None:
        if any(finding.severity != "note" for finding in self.findings):
            return None
        return f"No {'warning or error' if self.findings else 'problem'} was found. {self.coverage or ''}".strip()

    def to_dict(self) -> dict[str, Any]:
        tally, coverage = self.tally, self.coverage or Coverage((), ())
        return {
            "findings": [finding.to_dict() for finding in self.findings],
            "count": tally.sizes.counts.total(),
            "skipped": tally.skipped.total,
            "max": max(tally.sizes.counts, default=0),
            "max_length": self.max_length,
            "learned": learned_dict(tally),
            "pictures": pictures_dict(tally, self.max_length),
            "read": {
                "shape": tally.checker.columns.shape,
                "rows": self.rows_read,
                "whole": self.is_whole,
                "collated": self.collated,
                "left_out": left_out_dicts(self.left_out),
            },
            "summary": self.summary,
            "checked": [what for what in coverage.checked if what != "nothing"],
            "not_checked": [{"what": what, "why": why} for what, why in coverage.not_checked],
        }

    @cached_property
    def worst(self) -> Report:
        """A few rows of the gravest finding, or else the longest rows."""
        with_rows = [(each, part) for part in (self, *self.others) for each in part.found if each.rows]
        listed, part = min(with_rows, key=lambda pair: SEVERITIES.index(pair[0].finding.severity), default=(None, self))
        if part is not self:
            return part.worst
        rows = listed.rows if listed else [row for _, row in self.tally.sizes.most]
        if not rows:
            return replace(report(self.tally.checker.case, self.tally.checkpoint), findings=())
        if listed and listed.batch:
            return Report(listed.batch.case, find(listed.batch), listed.batch)
        shown = next(self.tally.checker.groups(rows[:_WORST_ROWS]))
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
        kept = slice(-max_length, None) if tally.checker.cuts_left else slice(max_length)
        keys["batch"] |= {name: [each[kept] for each in keys["batch"][name]] for name in per_token}
    return Case.from_dict({**keys, "task": batch.case.task, "max_length": max_length if batch.pairs else None})


def left_out_dicts(left_out: Sequence[LeftOut]) -> list[dict[str, str]]:
    return [{"what": each.what, "why": each.why} for each in left_out]


def learned_dict(tally: Tally) -> dict[str, Any] | None:
    share = tally.learned / (tally.labelled or 1)
    return {"tokens": tally.learned, "of": tally.labelled, "share": round(share, 6)} if tally.labelled else None


def learned_line(tally: Tally) -> str | None:
    if not tally.labelled:
        return None
    on_answers = tally.kind in ("chats", "completions") and tally.checker.settings.get("label_rule") in (None, "answer")
    how = ", with labels on the answers alone" if on_answers else ""
    return f"{percent(tally.learned / tally.labelled).capitalize()} of the tokens are learned{how}."


def pictures_dict(tally: Tally, max_length: int | None) -> dict[str, Any] | None:
    rows, uncounted = tally.picture_ends.counts.total(), tally.uncounted.counts.total()
    if not (rows or uncounted):
        return None
    return {
        "rows": rows,
        "tokens": tally.picture_tokens,
        "share": round(_picture_share(tally), 6),
        "rows_cut": None if max_length is None else tally.picture_ends.beyond(max_length).rows,
        "rows_uncounted": uncounted,
    }


def pictures_line(tally: Tally) -> str | None:
    if not (rows := tally.picture_ends.counts.total()):
        return None
    return f"{percent(_picture_share(tally)).capitalize()} of the tokens are pictures, in {count(rows, 'row')}."


def _picture_share(tally: Tally) -> float:
    return tally.picture_tokens / (sum(length * rows for length, rows in tally.sizes.counts.items()) or 1)
