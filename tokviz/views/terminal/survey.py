"""A survey for the terminal."""

from collections.abc import Collection, Iterator, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import Survey
from tokviz.views.survey import SurveyLines, histogram, read_line, survey_lines
from tokviz.views.terminal.report import code_text, findings_text
from tokviz.wording import visible

_BAR = 40
_LISTED = 5
_MOST_SKIPPED = 20


def survey_text(survey: Survey, costs: Costs, python: str, flags: Collection[str]) -> Iterator[RenderableType]:
    lines = survey_lines(survey, costs)
    yield Text.assemble((visible(survey.data.table.file.name), "bold"), "  ", (visible(read_line(survey.data)), "dim"))
    limit = survey.tally.checkpoint.limit
    yield Text(lines["summary"] + (f" · the model takes {limit:,}" if limit else ""))
    yield from (Text(line) for line in (lines["learned"], lines["pictures"], lines["leftOut"]) if line)
    yield Text("\nTokens a row, special tokens included", "bold")
    yield from _bars(survey, costs.shown_length)
    yield Text()
    for cover in lines["covers"]:
        sure = f"  (95% sure: {cover['sure']})" if cover["sure"] else ""
        yield Text(f"  {cover['length']:>7,} covers {cover['percent']}% of the rows{sure}")
    if costs.is_meant:
        yield from _costs(lines, costs)
    yield Text("\nLongest rows", "bold")
    yield _rows(lines["rows"]["longest"])
    for kind, note in lines["notes"].items():
        yield Text(f"\n{note}")
        yield _rows(lines["rows"][kind])
    if lines["skipped"]:
        yield Text("\nSkipped rows", "bold")
        yield from (Text(f"  {visible(place)} {reason}") for _, place, reason in lines["skipped"][:_MOST_SKIPPED])
        if survey.tally.skipped.total > _MOST_SKIPPED:
            yield Text("  --json lists more.", "dim")
    yield from findings_text((each.finding for each in survey.findings(costs.shown_length)), flags)
    yield Text(f"\n{lines['recommendation']}\n", "bold")
    yield code_text(python)


def _costs(lines: SurveyLines, costs: Costs) -> Iterator[Text]:
    yield Text(f"\nAt max_length {costs.max_length:,}", "bold")
    if lines["overLimit"]:
        yield Text(f"  {lines['overLimit']}", "yellow")
    yield Text("  " + " · ".join(f"{name} {number} ({share})" for name, number, share in lines["cut"]))
    yield Text(f"  cells that are padding, in batches of {costs.batch_size:,}:")
    yield from (Text(f"  {share:>10} {name}") for name, _, share in lines["padding"])


def _bars(survey: Survey, max_length: int | None) -> Iterator[Text]:
    bars = histogram(survey, 20)
    step, counts = bars["step"], bars["counts"]
    named = [(f"{at * step + (at > 0):,}–{(at + 1) * step:,}", at * step, rows) for at, rows in enumerate(counts)]
    named = named[next(at for at, rows in enumerate(counts) if rows) :]
    if bars["beyond"]:
        named.append((f"over {len(counts) * step:,}", len(counts) * step, bars["beyond"]))
    most = max(rows for _, _, rows in named)
    for name, after, rows in named:
        is_cut = max_length is not None and after >= max_length
        bar = ("░" if is_cut else "█") * -(-rows * _BAR // most)
        yield Text.assemble(
            (f"  {name:>13} ", "dim"),
            (bar, "red" if is_cut else "blue"),
            f" {rows:,}" + (" cut" if is_cut and rows > 0 else ""),
        )


def _rows(rows: Sequence[Sequence[object]]) -> Table:
    table = Table(
        Column(no_wrap=True),
        Column(justify="right", no_wrap=True),
        Column(ratio=1, no_wrap=True),
        box=None,
        show_header=False,
        expand=True,
        padding=(0, 0, 0, 2),
    )
    for number, place, length, text in rows[:_LISTED]:
        table.add_row(Text(visible(f"row {number:,} ({place})")), Text(f"{length:,} tokens"), Text(str(text), "dim"))
    return table
