"""A survey as the lines that the page and the terminal both show."""

from collections.abc import Sequence

import numpy as np
from typing_extensions import TypedDict

from tokviz.dataset.checking.counts import Flagged, LengthCounts
from tokviz.dataset.checking.doubts import left_out_line
from tokviz.dataset.checking.report import learned_line, pictures_line
from tokviz.dataset.checking.tally import WHOLE_WORD
from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import PERCENTS, Survey
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.delimited import SEPARATORS
from tokviz.dataset.readers.media import content_text
from tokviz.dataset.readers.rows import DataRow
from tokviz.wording import character_name, count, listing, percent, quote, visible

_EXCERPT = 120


class Cover(TypedDict):
    percent: int
    length: int
    sure: str | None


class SurveyLines(TypedDict):
    """The figures in words."""

    summary: str
    learned: str | None
    pictures: str | None
    leftOut: str | None
    recommendation: str
    covers: list[Cover]
    cut: list[tuple[str, str, str]]
    overLimit: str | None
    padding: list[tuple[str, float, str]]
    notes: dict[str, str]
    rows: dict[str, list[tuple[int, str, int, str]]]
    skipped: list[tuple[int, str, str]]


class Histogram(TypedDict):
    step: int
    counts: list[int]
    beyond: int


def excerpt(value: object) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…"


def flagged_rows(survey: Survey) -> dict[str, Flagged]:
    tally = survey.tally
    return {
        "unknown": tally.flagged("unknown-tokens"),
        "special": tally.special,
        "empty": tally.empty,
    }


def shown_rows(survey: Survey) -> dict[str, Sequence[tuple[int, DataRow]]]:
    return {"longest": survey.tally.sizes.most, **{name: each.first for name, each in flagged_rows(survey).items()}}


def row_text(survey: Survey, row: DataRow) -> str:
    given = row.inputs[0]
    if survey.tally.kind == "ids":
        return excerpt(survey.tally.checkpoint.decode(given.get("input_ids", given.get("chosen_ids"))[:_EXCERPT]))
    if survey.tally.kind == "chats":
        return excerpt(
            " ‖ ".join(f"{each['role']}: {content_text(each.get('content', ''))}" for each in given["messages"])
        )
    if survey.tally.kind == "words":
        return excerpt(" ".join(given["tokens"]))
    return excerpt(" ‖ ".join((given["prompt"], given["completion"]) if isinstance(given, dict) else row.inputs))


def read_line(data: Data) -> str:
    """How the files were read."""
    table, names = data.table, [quote(name) for name in data.columns.names]
    sheets = list(dict.fromkeys(quote(part.table.sheet) for part in data.parts if part.table.sheet))
    kind = "" if data.columns.kind == "texts" else f" as {data.columns.says}"
    parts = [
        table.file.format + (f", the first of {len(data.files):,} files" if len(data.files) > 1 else ""),
        table.sheet and f"{'sheets' if len(sheets) > 1 else 'sheet'} {listing(sheets)}",
        table.encoding,
        table.separator and f"separator {SEPARATORS.get(table.separator) or quote(table.separator)}",
        {None: None, 0: "no header"}.get(table.header_line, f"header on line {table.header_line}"),
        f"{'column' if len(names) == 1 else 'columns'} {listing(names, 9)}{kind}",
    ]
    return " · ".join(filter(None, parts))


def survey_lines(survey: Survey, costs: Costs) -> SurveyLines:
    tally, lengths = survey.tally, survey.lengths
    limit = tally.checkpoint.limit
    drawn = f" drawn from {survey.drawn_from:,}" if survey.drawn_from else ""
    covers: list[Cover] = []
    for each in PERCENTS:
        low, high = lengths.interval(each)
        sure = f"{low:,} to {high:,}" if high is not None else f"{low:,} or more"
        covers.append({"percent": each, "length": lengths.percentile(each), "sure": sure if drawn else None})
    totals = [count(lengths.rows, "row") + drawn, count(lengths.tokens, "token"), f"longest {lengths.longest:,}"]
    return {
        "summary": " · ".join([*totals, f"{tally.skipped.total:,} skipped"] if tally.skipped.total else totals),
        "recommendation": survey.recommendation(costs.batch_size, costs.multiple),
        "learned": learned_line(tally),
        "pictures": pictures_line(tally),
        "leftOut": left_out_line(survey.data.left_out),
        "covers": covers,
        "cut": [
            *_rows_with_cut("picture", tally.picture_ends, costs.max_length, lengths.rows),
            *_rows_with_cut("answer", tally.answer_ends, costs.max_length, lengths.rows),
            (
                "row cut" if costs.rows_cut == 1 else "rows cut",
                f"{costs.rows_cut:,}",
                percent(costs.rows_cut / lengths.rows),
            ),
            (
                "token lost" if costs.tokens_lost == 1 else "tokens lost",
                f"{costs.tokens_lost:,}",
                percent(costs.tokens_lost / (lengths.tokens or 1)),
            ),
        ],
        "overLimit": f"The model takes at most {limit:,} tokens." if limit and costs.max_length > limit else None,
        "padding": [
            (name, share, percent(share))
            for name, share in (
                ("to max_length", costs.fixed),
                ("to the longest in a batch", costs.longest),
                ("grouped by length", costs.grouped),
            )
        ],
        "notes": _notes(survey),
        "rows": {
            name: [(row.number, survey.place(row), length, visible(row_text(survey, row))) for length, row in rows]
            for name, rows in shown_rows(survey).items()
        },
        "skipped": [(row.number, survey.place(row), visible(reason)) for row, reason in survey.skipped],
    }


def _rows_with_cut(what: str, ends: LengthCounts, max_length: int, rows: int) -> list[tuple[str, str, str]]:
    cut = ends.beyond(max_length).rows
    name = f"{'row' if cut == 1 else 'rows'} with a cut {what}"
    return [(name, f"{cut:,}", percent(cut / rows))] if ends.counts else []


def _notes(survey: Survey) -> dict[str, str]:
    """What the findings, which speak of one row, cannot add up."""
    tally, notes = survey.tally, {}
    if tally.unknown_tokens:
        names = (
            f"{'words that cannot be spelled' if each == WHOLE_WORD else character_name(each)} ({times:,})"
            for each, times in tally.unknown_characters.most_common(8)
        )
        causes = f", from {listing(names, 8)}" if tally.unknown_characters else ""
        notes["unknown"] = f"Unknown tokens are {percent(tally.unknown_tokens / survey.lengths.tokens)} of all{causes}."
    if tally.special_tokens:
        notes["special"] = (
            f"The special tokens that are spelled: {listing(each for each, _ in tally.special_tokens.most_common())}."
        )
    return {kind: visible(note) for kind, note in notes.items()}


def histogram(survey: Survey, bars: int, reach: int = 0) -> Histogram:
    """Bars of equal width from length 1 (the first has 0 too), far enough for `reach`. Outliers go in `beyond`."""
    lengths = survey.lengths
    end = max(min(lengths.longest, 2 * lengths.percentile(99)), reach, 1)
    step = 1 << (-(-end // bars) - 1).bit_length()
    index = np.maximum(lengths.values - 1, 0) // step
    total = -(-end // step)
    counts = np.bincount(np.minimum(index, total), lengths.counts, total + 1).astype(int).tolist()
    return {"step": step, "counts": counts[:-1], "beyond": counts[-1]}
