"""A report for the terminal. Whatever colour shows is also written out, so it reads the same through a pipe."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from tokviz.checkpoints.pieces import Piece, pieces
from tokviz.checks.inspection import Inspection
from tokviz.compare.diff import Diff
from tokviz.dataset.checking.report import SetReport
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.findings import Finding, Fix
from tokviz.report import Report
from tokviz.runs.report import RunReport
from tokviz.views.captions import checkpoint_lines, shape_line, source_counts, stand_in_line, text_title, types_line
from tokviz.views.colours import token_colours
from tokviz.views.conversations import conversations
from tokviz.views.explainers import additions, additions_line, strategies
from tokviz.views.labels import answers, tagged_words, tags_line
from tokviz.views.payloads.inspection import inspection_payload
from tokviz.views.pictures import folded, image_runs, pictures, run_label
from tokviz.views.terminal.conversations import conversations_text
from tokviz.wording import count, visible

_PALETTE = [
    f"#1f2430 on #{colour}" for colour in ("ffdfba", "cdf0d6", "f3d7f7", "fff0a8", "c9eef2", "ffd6d6", "d6e2ff")
]
_SPECIAL = "white on #394256"
_IMAGE = "white on #6b3fc4"
_SEVERITY = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}
_FOLD_FROM = 8
_MOST_ROWS = 64
_MOST_TOKENS = 1_000

Column = list[Text]
Fields = dict[str, Sequence[int | None]]


def report_text(report: Report, width: int) -> Iterator[RenderableType]:
    """It builds `Text` objects throughout, so that nothing in a text is read as markup."""
    batch = report.batch
    if batch:
        about = " · ".join(checkpoint_lines(batch.checkpoint))
        yield Text.assemble((visible(batch.checkpoint.origin.name), "bold"), "  ", (visible(about), "dim"))
        if found := conversations(batch, report.findings):
            yield from conversations_text(found)
        for each in filter(None, (batch, batch.target)):
            yield from _texts_and_rows(each, width)
        yield from _labels(batch)
        yield from _explainers(batch)
    yield from findings_text(report.findings)
    if report.all_clear:
        yield Text(f"\n{report.all_clear}", "dim")


def _texts_and_rows(batch: Batch, width: int) -> Iterator[Text]:
    piece = pieces(batch.checkpoint, (id for each in batch.rows for id in each.input_ids))
    colours = [token_colours(source.ids) for source in batch.sources]
    yield Text(f"\n{text_title(batch)}", "bold")
    for number, counts in enumerate(source_counts(batch)[:_MOST_ROWS]):
        label = batch.sources[number].label
        yield Text.assemble((f"{label}  ", "dim"), _split_text(batch, number, colours[number]))
        yield Text(f"{' ' * len(label)}  {visible(counts)}", "dim")
        yield from (Text(f"{' ' * len(label)}  {line}", "dim") for line in _picture_lines(batch, number))
    yield Text.assemble(
        (f"\nWhat the {'decoder' if batch.is_target else 'model'} receives", "bold"), "  ", (shape_line(batch), "dim")
    )
    for note in filter(None, (stand_in_line(batch), types_line(batch))):
        yield Text(visible(note), "dim")
    for number in range(min(len(batch.rows), _MOST_ROWS)):
        yield from _grid(batch, number, piece, colours, width)
    lengths = [len(s.ids) - sum(run.stop - run.first - 1 for run in image_runs(batch, s)) for s in batch.sources]
    drawn = (islice(folded(batch, row, row.real), _MOST_TOKENS + 1) for row in batch.rows[:_MOST_ROWS])
    longest = max(*lengths, *(len(list(cells)) for cells in drawn))
    if max(len(batch.rows), len(batch.sources)) > _MOST_ROWS or longest > _MOST_TOKENS:
        limits = f"{_MOST_ROWS} rows and {_MOST_TOKENS:,} tokens of each"
        yield Text(f"\nOnly the first {limits} are drawn. --json has them all.", "dim")


def _picture_lines(batch: Batch, number: int) -> Iterator[str]:
    for picture in pictures(batch, batch.sources[number]):
        tokens = [token for tile in picture.tiles for token in range(tile.first, tile.stop)]
        tiles, cut = sum(bool(tile.place) for tile in picture.tiles), len(tokens) - len(batch.kept(number, tokens))
        layout = "{} rows of {} patches, ".format(*picture.grid) if picture.grid else ""
        layout = f"{count(tiles, 'tile')}, " if tiles else layout
        name = "picture of {:,} × {:,} in message {}".format(*picture.size, picture.message + 1)
        yield f"{name}: {layout}{count(len(tokens), 'image token')}" + (f", {cut:,} cut" if cut else "")


def _labels(batch: Batch) -> Iterator[Text]:
    if texts := tagged_words(batch):
        yield Text.assemble(("\nTags", "bold"), "  ", (visible(tags_line(batch, texts)), "dim"))
    for number, words in enumerate(texts, 1):
        line = " ".join(f"{each.word}/{each.tag}" + (f"«{each.lost}»" if each.lost else "") for each in words)
        yield Text.assemble((f"text {number}  ", "dim"), visible(line))
    for answer in answers(batch):
        yield Text.assemble(
            (f"\nAnswer of {answer.label}", "bold"), "  ", visible(f"{answer.says}. {answer.note}".strip())
        )
        for row, held in answer.windows:
            start, end = held or (0, 0)
            yield Text(f"  row {row}: start_position {start}, end_position {end}" + ("" if held else " (misses it)"))


def inspection_text(inspection: Inspection) -> Iterator[RenderableType]:
    payload = inspection_payload(inspection)
    yield Text(visible(payload["verdict"]["headline"]), "bold")
    yield from findings_text(inspection.findings, flags=())
    for table in payload["tables"]:
        grid = Table(*table["columns"], box=None, show_header=bool(table["columns"]))
        for cells, differs in table["rows"]:
            grid.add_row(
                *(Text(cell, overflow="fold") for cell in cells),
                "≠" if differs else "",
                style="yellow" if differs else "",
            )
        yield Text(f"\n{table['title']}", "bold")
        yield grid
    yield Text()


def set_text(report: SetReport, flags: Collection[str] = ()) -> Iterator[RenderableType]:
    yield Text(visible(report.summary), "bold")
    yield from findings_text(report.findings, flags)
    if report.all_clear:
        yield Text(f"\n{report.all_clear}", "dim")


def run_text(report: RunReport) -> Iterator[RenderableType]:
    yield from (Text(visible(line), "bold") for line in report.lines)
    yield from findings_text(report.findings, ())
    if closing := report.all_clear or " ".join(report.unchecked):
        yield Text(f"\n{visible(closing)}", "dim")


def diff_text(diff: Diff) -> Iterator[RenderableType]:
    yield Text(visible(diff.verdict), "bold")
    for each in diff.differences:
        yield Text.assemble(
            f"\n{visible(each.message)}", (f" The cause is in the {each.stage}." if each.stage else "", "dim")
        )
        if example := each.example:
            sides = Table.grid(padding=(0, 1))
            for name, tokens, ids in (("A", example.a, example.a_ids), ("B", example.b, example.b_ids)):
                sides.add_row(f"  {name}", *(Text(visible(token), overflow="fold") for token in tokens))
                sides.add_row("", *(Text(str(id), "dim") for id in ids))
            yield sides


def plain_text(report: Report | Inspection | SetReport | RunReport | Diff) -> str:
    console = Console(width=100, color_system=None, force_jupyter=False)
    if isinstance(report, RunReport):
        parts = run_text(report)
    elif isinstance(report, SetReport | Diff):
        parts = diff_text(report) if isinstance(report, Diff) else set_text(report)
    else:
        parts = report_text(report, console.width) if isinstance(report, Report) else inspection_text(report)
    with console.capture() as capture:
        console.print(Group(*parts), crop=False)
    return capture.get()


def findings_text(findings: Iterable[Finding], flags: Collection[str] | None = None) -> Iterator[RenderableType]:
    """`flags` are the keys of a case that the running command takes, unless it takes all."""
    for finding in findings:
        severity = (f"\n{finding.severity} {finding.code}", _SEVERITY[finding.severity])
        yield Text.assemble(severity, "  ", (visible(finding.headline), "bold"), " ", visible(finding.detail))
        if finding.where:
            yield Text(f"  at {visible(finding.where)}")
        elif finding.count and finding.examples:
            more = ", …" if finding.count > len(finding.examples) else ""
            yield Text(f"  indices from 0: {', '.join(map(str, finding.examples))}{more}", "dim")
        for name, text in finding.beside:
            yield Text.assemble((f"  {name:>12}  ", "dim"), visible(text))
        for fix in finding.fixes:
            yield Padding.indent(
                Text.assemble(("fix: ", "green"), visible(fix.label), (_changes(fix, flags), "dim")), 2
            )
            if fix.advice:
                yield Padding.indent(Text(visible(fix.advice)), 7)
            yield code_text(fix.code, indent=7)


def code_text(code: str, indent: int = 0) -> Segments:
    """Code is there to be copied, so it is never wrapped."""
    return Segments(Segment(f"{' ' * indent}{visible(line)}\n") for line in code.splitlines())


def _changes(fix: Fix, taken: Collection[str] | None) -> str:
    """A fix as the flags that apply it."""
    if any(isinstance(value, list | dict) for value in fix.set.values()):
        return ""
    flags = []
    for key, value in fix.set.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool) and key not in ("padding", "truncation"):
            flags.append(f"--{'' if value else 'no-'}{flag}")
        else:
            flags.append(f"--{flag} {visible(repr(value) if key == 'pad_token' else str(value).lower())}")
    where = "" if taken is None or set(fix.set) <= set(taken) else "with tokviz encode: "
    return f"  ({where}{' '.join(flags)})" if flags else ""


def _split_text(batch: Batch, number: int, colours: bytes) -> Text:
    """The text with a bar after each token, and what was cut in «guillemets»."""
    source = batch.sources[number]
    runs, cut = image_runs(batch, source), batch.cut(number)
    if source.spans is None:
        folded_text = source.text
        for run in reversed(runs):
            folded_text = f"{folded_text[: run.start]}[{run_label(run.stop - run.first)}]{folded_text[run.end :]}"
        return Text(visible(folded_text[: 8 * _MOST_TOKENS]))
    inner = {token for run in runs for token in range(run.first + 1, run.stop)}.difference(*cut)
    edges = list(islice((at for at in range(len(source.ids) + 1) if at not in inner), _MOST_TOKENS + 1))
    text, reached, marked = Text(), 0, False
    for token, after in pairwise(edges):
        start, end = max(source.spans[token][0], reached), source.spans[after - 1][1]
        text.append(visible(source.text[reached:start]))
        if any(token == first for first, _ in cut):
            text.append("«cut: ", "dim")
        if batch.case.completions and source.answers[0][0] < end and not marked:
            text.append("«answer»", "dim")
            marked = True
        if end > start:
            is_cut = any(first <= token < stop for first, stop in cut)
            is_run = after - token > 1
            shown = f"[{run_label(after - token)}]" if is_run else visible(source.text[start:end])
            text.append(shown, "dim strike" if is_cut else _IMAGE if is_run else _PALETTE[colours[token]])
            text.append("" if is_cut else "│", "dim")
        if any(after == stop for _, stop in cut):
            text.append("»", "dim")
        reached = max(start, end)
    return text.append("…" if edges[-1] < len(source.ids) else visible(source.text[reached:]))


def _explainers(batch: Batch) -> Iterator[Text]:
    for number, strategy in enumerate(strategies(batch)):
        line = f"{strategy.name:>13}  {strategy.outcome}{' (in use)' if strategy.chosen else ''}"
        yield Text(line if number else f"\n{line}", "bold" if strategy.chosen else "")
    if batch.case.added_tokens:
        yield Text.assemble(("\nAdded tokens", "bold"), "  ", (additions_line(batch), "dim"))
    for each in additions(batch):
        yield Text(visible(f"{each.token}  id {each.id}  {' '.join(each.before)} → {' '.join(each.after)}"))


def _fields(row: Row, batch: Batch) -> Fields:
    mode = batch.case.mode
    if batch.is_target:
        return {name: values for name in ("labels", "decoder_input_ids") if (values := getattr(row, name)) is not None}
    fields: dict[str, Sequence[int | None] | None] = {
        "input_ids": row.input_ids,
        "labels": row.labels,
        "attention_mask": row.attention_mask,
        "token_type_ids": row.token_type_ids if mode == "pairs" or any(row.token_type_ids or ()) else None,
        "sequence_ids": row.sequence_ids if mode == "pairs" else None,
        "word_ids": row.word_ids if mode == "words" else None,
        "position_ids": row.position_ids,
    }
    return {name: values for name, values in fields.items() if values is not None}


def _grid(batch: Batch, number: int, piece: dict[int, Piece], colours: list[bytes], width: int) -> Iterator[Text]:
    row = batch.rows[number]
    fields = _fields(row, batch)
    style = {run.at + n: _PALETTE[colours[run.source][run.first + n]] for run in row.runs for n in range(run.length)}
    columns: list[Column] = []
    for cells in _unfolded(batch, row):
        if isinstance(cells, str):
            columns.append([Text(cells, "dim"), *(Text("…", "dim") for _ in fields)])
            continue
        position = cells.start
        token = piece[row.input_ids[position]]
        look = style.get(position, _SPECIAL) if row.content[position] else "dim"
        held = (set(field[position : cells.stop]) for field in fields.values())
        values = (each.pop() if len(each) == 1 else "…" if each else "missing" for each in held)
        name = f"<{token.text}>" if token.is_bytes else visible(token.token)
        columns.append(
            [
                Text(f"[{run_label(len(cells))}]", _IMAGE) if len(cells) > 1 else Text(name, look),
                *(Text(str(value), "dim" if look == "dim" or value == IGNORED else "") for value in values),
            ]
        )
    yield from _wrapped([batch.row_label(number), *fields], columns, width)


def _unfolded(batch: Batch, row: Row) -> list[range | str]:
    """The positions to draw, with the middle of a long run of padding replaced by its count."""
    positions: list[range | str] = []
    for stretch in (range(row.real.start), row.real, range(row.real.stop, len(row))):
        if stretch is not row.real and len(stretch) >= _FOLD_FROM:
            positions += [stretch[:1], stretch[1:2], f"… {len(stretch) - 3:,} more", stretch[-1:]]
        else:
            positions += islice(folded(batch, row, stretch), _MOST_TOKENS)
    return positions


def _wrapped(names: list[str], columns: list[Column], width: int) -> Iterator[Text]:
    margin = max(map(len, names))
    pages: list[list[tuple[Column, int]]] = [[]]
    used = margin
    for column in columns:
        size = max(cell_len(cell.plain) for cell in column) + 1
        if used + size > width and pages[-1]:
            pages.append([])
            used = margin
        pages[-1].append((column, size))
        used += size
    for page in pages:
        yield Text()
        for line, name in enumerate(names):
            cells = (
                part for column, size in page for part in (" " * (size - cell_len(column[line].plain)), column[line])
            )
            yield Text.assemble((name.rjust(margin), "dim"), *cells)
