"""A survey as JSON and as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import NotRequired, TypedDict

from tokviz.case import Case
from tokviz.dataset.checking.report import learned_dict, left_out_dicts, pictures_dict
from tokviz.dataset.checking.tally import WHOLE_WORD
from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.script import settings_script
from tokviz.dataset.lengths.survey import PERCENTS, Survey
from tokviz.dataset.readers.rows import DataRow
from tokviz.views.exports.spreadsheets import as_text_cell
from tokviz.views.survey import flagged_rows, row_text, shown_rows


class Place(TypedDict):
    row: int
    file: str
    line: int | None


class ListedRow(Place):
    length: int
    text: str


class SkippedRow(Place):
    reason: str


class FlaggedRows(TypedDict):
    count: int
    tokens: NotRequired[int | dict[str, int]]
    characters: NotRequired[dict[str, int]]
    rows: list[ListedRow]


class Sample(TypedDict):
    of: int
    intervals: dict[str, tuple[int, int | None]]


class SurveyExport(TypedDict):
    """What `tokviz lengths --json` prints."""

    count: int
    skipped: int
    max: int
    percentiles: dict[str, int]
    tokens: int
    limit: int | None
    sample: Sample | None
    read: dict[str, object]
    # None where no length was given and none can be recommended.
    max_length: int | None
    rows_cut: int | None
    tokens_lost: int | None
    answers_cut: int | None
    learned: Mapping[str, float] | None
    pictures: Mapping[str, float | None] | None
    findings: list[Mapping[str, object]]
    padding: dict[str, float | None]
    recommendation: str
    python: str
    longest: list[ListedRow]
    unknown: FlaggedRows
    special: FlaggedRows
    empty: FlaggedRows
    skipped_rows: list[SkippedRow]
    lengths: dict[str, int]
    timing: NotRequired[dict[str, float]]


def survey_dict(survey: Survey, costs: Costs, case: Case) -> SurveyExport:
    tally, lengths, table = survey.tally, survey.lengths, survey.data.table

    def where(row: DataRow) -> Place:
        return {"row": row.number, "file": row.origin.file, "line": row.line}

    listed: dict[str, list[ListedRow]] = {
        name: [{**where(row), "length": length, "text": row_text(survey, row)} for length, row in rows]
        for name, rows in shown_rows(survey).items()
    }
    flagged, max_length = flagged_rows(survey), costs.shown_length
    intervals = {str(each): lengths.interval(each) for each in PERCENTS}
    return {
        "count": lengths.rows,
        "skipped": tally.skipped.total,
        "max": lengths.longest,
        "percentiles": {str(each): lengths.percentile(each) for each in PERCENTS},
        "tokens": lengths.tokens,
        "limit": tally.checkpoint.limit,
        "sample": {"of": survey.drawn_from, "intervals": intervals} if survey.drawn_from else None,
        "read": {
            "files": [file.name for file in survey.data.files],
            "columns": list(survey.data.columns.names),
            "as": tally.kind,
            "shape": survey.data.columns.shape,
            "splits": survey.data.splits,
            "left_out": left_out_dicts(survey.data.left_out),
            **{key: getattr(table, key) for key in ("encoding", "separator", "header_line", "sheet")},
        },
        "max_length": max_length,
        "rows_cut": costs.rows_cut if max_length else None,
        "tokens_lost": costs.tokens_lost if max_length else None,
        "answers_cut": tally.answer_ends.beyond(max_length).rows if max_length and tally.answer_ends.counts else None,
        "learned": learned_dict(tally),
        "pictures": pictures_dict(tally, max_length),
        "findings": [each.finding.to_dict() for each in survey.findings(max_length)],
        "padding": {
            "batch_size": costs.batch_size,
            "pad_to_multiple_of": costs.multiple,
            **{
                name: round(share, 6)
                for name, share in (("max_length", costs.fixed), ("longest", costs.longest), ("grouped", costs.grouped))
            },
        },
        "recommendation": survey.recommendation(costs.batch_size, costs.multiple),
        "python": settings_script(survey, costs, case),
        "longest": listed["longest"],
        "unknown": {
            "count": flagged["unknown"].rows,
            "tokens": tally.unknown_tokens,
            "characters": {
                each: times for each, times in tally.unknown_characters.most_common(20) if each != WHOLE_WORD
            },
            "rows": listed["unknown"],
        },
        "special": {"count": flagged["special"].rows, "tokens": dict(tally.special_tokens), "rows": listed["special"]},
        "empty": {"count": tally.empty.rows, "rows": listed["empty"]},
        "skipped_rows": [{**where(row), "reason": reason} for row, reason in survey.skipped],
        "lengths": {str(length): rows for length, rows in sorted(tally.sizes.counts.items())},
    }


def survey_csv(report: SurveyExport) -> bytes:
    """`survey_dict` for a spreadsheet: a line for each figure, and one for each row that is listed."""

    def lines(name: str, value: object) -> Iterator[list[object]]:
        if isinstance(value, dict) and "row" in value:
            yield [
                name,
                *(value.get(key) for key in ("length", "row", "file", "line")),
                value.get("text", value.get("reason")),
            ]
        elif isinstance(value, dict):
            yield from (line for key, each in value.items() for line in lines(f"{name}.{key}".lstrip("."), each))
        elif isinstance(value, list | tuple):
            yield from (line for each in value for line in lines(name, each))
        elif value is not None:
            yield [name, value, *[None] * 4]

    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["item", "value", "row", "file", "line", "text"])
    table.writerows(
        [as_text_cell(cell) if isinstance(cell, str) else cell for cell in line] for line in lines("", report)
    )
    return text.getvalue().encode("utf-8-sig", "replace")
