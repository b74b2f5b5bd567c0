"""The Dataset page's data."""

import codecs
import encodings
import pkgutil
import re
from contextlib import suppress
from functools import cache

from typing_extensions import TypedDict

from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import Survey
from tokviz.dataset.readers.contents import Contents
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.shapes import PLAIN, SHAPES
from tokviz.views.payloads.findings import FindingPayload, finding_payload
from tokviz.views.survey import Histogram, SurveyLines, excerpt, flagged_rows, histogram, survey_lines
from tokviz.wording import count, listing, visible

_FIRST_ROWS = 4
_MOST_COLUMNS = 12
_MOST_SKIPPED = 50
_MOST_OPENED = 3
# Python's codecs for host names and for its own literals, in which no file is saved.
_NOT_FOR_FILES = {"idna", "punycode", "charmap", "unicode-escape", "raw-unicode-escape"}


class DataSource(TypedDict):
    """How the data was read, and its first rows."""

    about: str
    columns: list[str]
    used: list[str]
    kind: str | None
    shape: str | None
    shapes: list[str]
    says: str | None
    encoding: str | None
    separator: str | None
    isDelimited: bool
    header_line: int | None
    sheets: tuple[str, ...]
    head: list[str]
    rows: list[list[str]]


class SetFindingPayload(FindingPayload):
    rows: list[int]
    """Those that can be opened, by their numbers from 1."""


class SurveyPayload(SurveyLines):
    findings: list[SetFindingPayload]
    speed: str
    histogram: Histogram
    limit: int | None
    least: int
    recommended: int | None
    maxLength: int | None
    batchSize: int
    counts: dict[str, int]
    python: str


@cache
def encoding_names() -> list[str]:
    """Every text encoding that Python has here, UTF-8 first."""
    names = set()
    for module in pkgutil.iter_modules(encodings.__path__):
        with suppress(LookupError, UnicodeError):
            "".encode(module.name)
            names.add(codecs.lookup(module.name).name)
    by_number = sorted(names - _NOT_FOR_FILES, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(5), name))
    return sorted(by_number, key=lambda name: name != "utf-8")


def source_payload(contents: Contents, data: Data | None) -> DataSource:
    part, columns = (data or contents).parts[0], data and data.columns
    table, files = part.table, (data or contents).files
    sheets = sum(1 for each in (data or contents).parts if each.table.sheet)
    several = [count(total, name) for total, name in ((len(files), "file"), (sheets, "sheet")) if total > 1]
    used = list(columns.names) if columns else []
    shown = [(at, name) for at, name in enumerate(part.census.columns) if at < _MOST_COLUMNS or name in used]
    return {
        "about": ", ".join([listing(file.format for file in files), *several]),
        "columns": list(contents.census.columns),
        "used": used,
        "kind": columns.kind if columns else None,
        "shape": columns.shape if columns else None,
        "shapes": [PLAIN, *SHAPES],
        "says": columns.says if columns else None,
        "encoding": table.encoding,
        "separator": table.separator,
        "isDelimited": table.file.format in ("CSV", "TSV", "text"),
        "header_line": table.header_line,
        "sheets": table.sheets,
        "head": [table.unit, *(name for _, name in shown)],
        "rows": [
            [f"{line:,}", *(visible(excerpt(values[at])) for at, _ in shown)]
            for line, values in part.head[:_FIRST_ROWS]
        ],
    }


def survey_payload(survey: Survey, costs: Costs, python: str) -> SurveyPayload:
    lines, limit = survey_lines(survey, costs), survey.tally.checkpoint.limit
    recommended = survey.recommended(costs.multiple)
    # A limit far beyond the data would squeeze every bar into the left edge.
    reach = max(recommended, limit if limit and limit <= 2 * survey.lengths.longest else 0)
    return {
        **lines,
        "skipped": lines["skipped"][:_MOST_SKIPPED],
        "findings": [
            {**finding_payload(each.finding), "rows": [row.number for row in each.rows[:_MOST_OPENED]]}
            for each in survey.findings(costs.shown_length)
        ],
        "speed": f"{survey.lengths.rows / survey.seconds:,.0f} rows a second",
        "histogram": histogram(survey, 96, reach),
        "limit": limit,
        "least": survey.tally.specials + 1,
        "recommended": recommended if survey.can_recommend else None,
        "maxLength": costs.shown_length,
        "batchSize": costs.batch_size,
        "python": python,
        "counts": {
            **{name: each.rows for name, each in flagged_rows(survey).items()},
            "skipped": survey.tally.skipped.total,
        },
    }
