"""A survey as JSON, as CSV, and as the lines that the page and the terminal both show."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from tokviz.case import Case
from tokviz.corpus.advice import recommendation, settings_script
from tokviz.corpus.costs import Costs
from tokviz.corpus.delimited import SEPARATORS
from tokviz.corpus.rows import Row
from tokviz.corpus.survey import PERCENTS, Data, Survey
from tokviz.corpus.tally import WHOLE_WORD
from tokviz.views.spreadsheets import as_text_cell
from tokviz.wording import character_name, count, listing, percent, quote, visible

_EXCERPT = 120


def excerpt(value: object) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…"


def shown_rows(survey: Survey) -> dict[str, list[tuple[int, Row]]]:
    tally = survey.tally
    return {
        "longest": tally.longest,
        "unknown": tally.unknown.first,
        "special": tally.special.first,
        "empty": tally.empty.first,
    }


def _row_text(survey: Survey, row: Row) -> str:
    texts = (
        [f"{each['role']}: {each.get('content', '')}" for each in row.inputs[0]]
        if survey.tally.kind == "chats"
        else row.inputs
    )
    return excerpt(" ‖ ".join(texts))


def survey_dict(survey: Survey, costs: Costs, case: Case) -> dict[str, Any]:
    """What `tokviz lengths --json` prints."""
    tally, lengths, table = survey.tally, survey.lengths, survey.data.table

    def where(row: Row) -> dict[str, Any]:
        return {"row": row.number, "file": row.table.file.name, "line": row.line}

    listed = {
        name: [{**where(row), "length": length, "text": _row_text(survey, row)} for length, row in rows]
        for name, rows in shown_rows(survey).items()
    }
    intervals = {str(each): lengths.interval(each) for each in PERCENTS}
    return {
        "count": lengths.rows,
        "skipped": tally.skipped.total,
        "max": lengths.longest,
        "percentiles": {str(each): lengths.percentile(each) for each in PERCENTS},
        "tokens": lengths.tokens,
        "limit": tally.checkpoint.limit,
        "sample": survey.drawn_from and {"of": survey.drawn_from, "intervals": intervals},
        "read": {
            "files": [file.name for file in survey.data.files],
            "columns": list(survey.data.columns.names),
            "as": tally.kind,
            **{key: getattr(table, key) for key in ("encoding", "separator", "header_line", "sheet")},
        },
        "max_length": costs.max_length,
        "rows_cut": costs.rows_cut,
        "tokens_lost": costs.tokens_lost,
        "padding": {
            "batch_size": costs.batch_size,
            "pad_to_multiple_of": costs.multiple,
            **{
                name: round(share, 6)
                for name, share in (("max_length", costs.fixed), ("longest", costs.longest), ("grouped", costs.grouped))
            },
        },
        "recommendation": recommendation(survey, costs.batch_size, costs.multiple),
        "python": settings_script(survey, costs, case),
        "longest": listed["longest"],
        "unknown": {
            "count": tally.unknown.rows,
            "tokens": tally.unknown_tokens,
            "characters": {
                each: times for each, times in tally.unknown_characters.most_common(20) if each != WHOLE_WORD
            },
            "rows": listed["unknown"],
        },
        "special": {"count": tally.special.rows, "tokens": dict(tally.special_tokens), "rows": listed["special"]},
        "empty": {"count": tally.empty.rows, "rows": listed["empty"]},
        "skipped_rows": [{**where(row), "reason": reason} for row, reason in survey.skipped],
        "lengths": {str(length): rows for length, rows in sorted(tally.lengths.items())},
    }


def survey_csv(report: dict[str, Any]) -> bytes:
    """`survey_dict` for a spreadsheet: a line for each figure, and one for each row that is listed."""

    def lines(name: str, value: Any) -> Iterator[list[Any]]:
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


def read_line(data: Data) -> str:
    """How the files were read."""
    table, names = data.table, [quote(name) for name in data.columns.names]
    kind = {"texts": "", "pairs": " as pairs", "chats": " as chats"}[data.columns.kind]
    parts = [
        table.file.format + (f", the first of {len(data.files):,} files" if len(data.files) > 1 else ""),
        table.sheet and f"sheet {quote(table.sheet)}",
        table.encoding,
        table.separator and f"separator {SEPARATORS.get(table.separator) or quote(table.separator)}",
        {None: None, 0: "no header"}.get(table.header_line, f"header on line {table.header_line}"),
        f"{'column' if len(names) == 1 else 'columns'} {listing(names)}{kind}",
    ]
    return " · ".join(filter(None, parts))


def survey_lines(survey: Survey, costs: Costs) -> dict[str, Any]:
    """The figures in words."""
    tally, lengths = survey.tally, survey.lengths
    limit = tally.checkpoint.limit
    drawn = f" drawn from {survey.drawn_from:,}" if survey.drawn_from else ""
    covers = []
    for each in PERCENTS:
        low, high = lengths.interval(each)
        sure = f"{low:,} to {high:,}" if high is not None else f"{low:,} or more"
        covers.append({"percent": each, "length": lengths.percentile(each), "sure": sure if drawn else None})
    totals = [count(lengths.rows, "row") + drawn, count(lengths.tokens, "token"), f"longest {lengths.longest:,}"]
    return {
        "summary": " · ".join(totals + [f"{tally.skipped.total:,} skipped"] * bool(tally.skipped.total)),
        "recommendation": recommendation(survey, costs.batch_size, costs.multiple),
        "covers": covers,
        "cut": [
            ["rows cut", f"{costs.rows_cut:,}", percent(costs.rows_cut / lengths.rows)],
            ["tokens lost", f"{costs.tokens_lost:,}", percent(costs.tokens_lost / (lengths.tokens or 1))],
        ],
        "overLimit": f"The model takes at most {limit:,} tokens." if limit and costs.max_length > limit else None,
        "padding": [
            [name, share, percent(share)]
            for name, share in (
                ("to max_length", costs.fixed),
                ("to the longest in a batch", costs.longest),
                ("grouped by length", costs.grouped),
            )
        ],
        "notes": _notes(survey),
        "rows": {
            name: [[row.number, survey.place(row), length, visible(_row_text(survey, row))] for length, row in rows]
            for name, rows in shown_rows(survey).items()
        },
        "skipped": [[row.number, survey.place(row), visible(reason)] for row, reason in survey.skipped],
    }


def _notes(survey: Survey) -> dict[str, str]:
    """A sentence for each kind of row that is flagged."""
    tally = survey.tally
    notes = {}
    if total := tally.skipped.total:
        row, reason = survey.skipped[0]
        notes["skipped"] = (
            f"{count(total, 'row')} could not be measured: {survey.place(row)} {reason}{', for one' * (total > 1)}."
        )
    if tally.unknown.rows:
        names = (
            f"{'words that cannot be spelled' if each == WHOLE_WORD else character_name(each)} ({times:,})"
            for each, times in tally.unknown_characters.most_common(8)
        )
        share = percent(tally.unknown_tokens / survey.lengths.tokens)
        notes["unknown"] = f"Unknown tokens are {share} of all, in {count(tally.unknown.rows, 'row')}" + (
            f", from {listing(names, 8)}." if tally.unknown_characters else "."
        )
    if tally.special.rows:
        tokens = listing(token for token, _ in tally.special_tokens.most_common())
        notes["special"] = (
            f"A special token is spelled in {count(tally.special.rows, 'row')}, and becomes that token: {tokens}."
        )
    if tally.empty.rows:
        notes["empty"] = f"A text is empty in {count(tally.empty.rows, 'row')}."
    return {kind: visible(note) for kind, note in notes.items()}


def histogram(survey: Survey, bars: int, reach: int = 0) -> dict[str, Any]:
    """Bars of equal width from length 1 (the first has 0 too), far enough for `reach`. Outliers go in `beyond`."""
    lengths = survey.lengths
    end = max(min(lengths.longest, 2 * lengths.percentile(99)), reach, 1)
    step = 1 << (-(-end // bars) - 1).bit_length()
    index = np.maximum(lengths.values - 1, 0) // step
    total = -(-end // step)
    counts = np.bincount(np.minimum(index, total), lengths.counts, total + 1).astype(int).tolist()
    return {"step": step, "counts": counts[:-1], "beyond": counts[-1]}
