"""The findings about a whole set: those of its rows, counted, and those that only a set shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tokviz.dataset.checking.counts import Flagged
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.rows import REFUSED, DataRow
from tokviz.dataset.readers.shapes import Columns
from tokviz.dataset.readers.table import ReadOptions, Table
from tokviz.encoding import Batch
from tokviz.findings import Finding, Fix
from tokviz.findings.chats.messages import rename_roles, roles_headline
from tokviz.findings.finding import gravest_first
from tokviz.findings.settings.length import over_the_limit
from tokviz.wording import count, quote, visible

_FEW_ROWS = 5
_FEW_CAUSES = 3
_ANSWER_COLUMNS = ("answer", "response", "output", "completion", "reply", "target", "summary")
_RAISE_IT = Fix("Make room", advice="Raise max_length, or drop the rows that do not fit.")


@dataclass(frozen=True)
class SetFinding:
    finding: Finding
    # The rows of its examples, as far as they can be opened.
    rows: tuple[DataRow, ...]
    # The batch that shows it, where only the collator's does.
    collated: Batch | None = None


def set_findings(tally: Tally, max_length: int | None, doubts: tuple[Finding, ...] = ()) -> list[SetFinding]:
    """`max_length` is where the rows will be cut, if they will."""
    total = tally.sizes.counts.total() + tally.skipped.total
    found = [*_of_rules(tally, total), *_of_lengths(tally, max_length), *_of_rows(tally)]
    by_key: dict[tuple[str, str], tuple[Finding, Flagged]] = {}
    for finding, flagged in (each for each in found if each[1].rows):
        # Rows that have the fault as they are, and those that get it from the cut.
        earlier, rows = by_key.get(key := (finding.code, finding.severity), (finding, None))
        if rows:
            detail = f"{earlier.detail} The cut causes it in {count(flagged.rows, 'more row')}. {finding.headline}"
            earlier = replace(earlier, detail=detail, fixes=(*earlier.fixes, *finding.fixes))
        by_key[key] = earlier, replace(rows.plus(flagged.first), rows=rows.rows + flagged.rows) if rows else flagged
    results = [
        SetFinding(
            _counted(finding, flagged, total),
            tuple(row for _, row in flagged.first if row.inputs),
            tally.collated.get(finding.code),
        )
        for finding, flagged in by_key.values()
    ]
    results += [SetFinding(replace(each, count=total), ()) for each in doubts]
    order = gravest_first(each.finding for each in results)
    return sorted(results, key=lambda each: order.index(each.finding))


def _counted(finding: Finding, flagged: Flagged, total: int) -> Finding:
    examples = tuple(row.number - 1 for _, row in flagged.first)
    # A fix that rewrites one row's texts cannot be applied to a set.
    fixes = (
        fix if all(isinstance(value, str | int) for value in fix.set.values()) else replace(fix, set={})
        for fix in finding.fixes
    )
    return replace(
        finding,
        headline=f"{flagged.rows:,} of {count(total, 'row')}: {finding.headline}",
        cells=(),
        fixes=tuple(fix for fix in fixes if fix.set or fix.advice),
        count=flagged.rows,
        examples=examples,
    )


def _first(flagged: Flagged) -> str:
    return f"row {flagged.first[0][1].number:,}" if flagged.first else "a row"


def _of_rules(tally: Tally, total: int) -> Iterator[tuple[Finding, Flagged]]:
    for finding, flagged in tally.found.values():
        # It is worded for one row, and others may have other roles.
        if finding.code == "unknown-role" and (roles := tally.unknown_roles):
            yield replace(finding, headline=roles_headline(roles), fixes=(rename_roles(roles),)), flagged
        # It holds for every row, and only some were checked.
        elif finding.code == "pattern-guessed":
            yield finding, replace(flagged, rows=total)
        else:
            yield finding, flagged


def _of_lengths(tally: Tally, max_length: int | None) -> Iterator[tuple[Finding, Flagged]]:
    limit = tally.checkpoint.limit
    if limit and (max_length is None or max_length > limit) and (over := tally.widths.beyond(limit)).rows:
        yield over_the_limit(tally.checkpoint, _first(over), *[over.first[0][0]] * 2), over
    if max_length is None:
        return
    at = f"At max_length {max_length:,},"
    idle, cut, same = (reach.beyond(max_length) for reach in (tally.answer_starts, tally.answer_ends, tally.partings))
    detail = "The prompt fills the row, and a batch of such rows has a loss of NaN."
    yield (
        Finding("nothing-to-learn", "error", f"{at} {_first(idle)} has nothing to learn.", detail, fixes=(_RAISE_IT,)),
        idle,
    )
    detail = "Where a part of it is left, the model learns an answer that never ends."
    yield (
        Finding("answer-truncated", "warning", f"{at} an answer of {_first(cut)} is cut.", detail, fixes=(_RAISE_IT,)),
        cut,
    )
    headline, detail = f"{at} chosen equals rejected in {_first(same)}.", "Truncation takes all that they differ in."
    yield Finding("chosen-equals-rejected", "warning", headline, detail, fixes=(_RAISE_IT,)), same
    if not tally.answer_ends.counts:
        long = tally.sizes.beyond(max_length)
        yield Finding("text-truncated", "note", f"{at} {_first(long)} is cut.", "The model never sees the rest."), long


def _of_rows(tally: Tally) -> Iterator[tuple[Finding, Flagged]]:
    are_most = tally.labelled and tally.empty.rows > max(tally.sizes.counts.total() / 2, _FEW_ROWS)
    detail = "Where it is the answer, the row teaches the model to say nothing." * bool(tally.labelled)
    if are_most:
        detail = "Most rows have an empty prompt or answer, so the model may learn to say nothing."
    yield (
        Finding("empty-text", "warning" if are_most else "note", f"A text of {_first(tally.empty)} is empty.", detail),
        tally.empty,
    )
    if tally.labelled and not tally.learned and not tally.flagged("nothing-to-learn").rows:
        headline = "No token of the whole set is learned."
        detail = "Only answers get labels, and an unknown role hides them. The loss would be NaN."
        yield Finding("nothing-to-learn", "error", headline, detail), tally.flagged("unknown-role")
    skipped, left_out = tally.skipped, "Such rows are left out of every figure here."
    headline, flagged = _skipped(tally, True, skipped.refused)
    yield Finding("template-refuses", "warning", headline, left_out), flagged
    headline, flagged = _skipped(tally, False, skipped.total - skipped.refused)
    yield Finding("row-unreadable", "warning", headline, left_out), flagged


def _skipped(tally: Tally, is_refused: bool, total: int) -> tuple[str, Flagged]:
    listed = [(row, reason) for row, reason in tally.skipped.first if reason.startswith(REFUSED) == is_refused]
    firsts: dict[str, int] = {}
    for row, reason in sorted(listed, key=lambda each: each[0].number):
        firsts.setdefault(reason.rstrip("."), row.number)
    causes = [f"Row {number:,} {reason}." for reason, number in firsts.items()]
    headline = visible(" ".join(causes[:_FEW_CAUSES])) or "They cannot be used."
    return headline, replace(Flagged().plus([(0, row) for row, _ in listed]), rows=total)


def reading_doubts(table: Table, reading: ReadOptions, columns: Columns) -> tuple[Finding, ...]:
    """The guesses about a file that its content does not settle."""
    doubts = []
    if table.is_header_doubtful:
        headline = f"Line {table.header_line} is taken for the header, though it looks like the rows under it."
        doubts.append(Finding("header-guessed", "warning", headline, "Set the header line to it, or to 0 for none."))
    unread = (name for name in table.columns if folded(name) in _ANSWER_COLUMNS and name not in columns.names)
    worded = (
        name for name in unread if any(isinstance(each, str) and " " in each for each in table.first_values[name])
    )
    if columns.kind == "texts" and not reading.column and (answers := next(worded, None)):
        headline = f"Only {quote(columns.names[0])} is read, and not {quote(answers)}."
        detail = "If those are the answers, name both, as with --column and --completion. If not, name the first."
        doubts.append(Finding("answers-not-read", "warning", headline, detail))
    if table.encoding and not reading.encoding and not table.encoding.startswith(("utf", "ascii")):
        odd = next(
            (word for _, values in table.head for value in values for word in str(value).split() if not word.isascii()),
            None,
        )
        example = f" It gives words such as {quote(odd, 30)}." if odd else ""
        headline = f"The file is not UTF-8 throughout, and {table.encoding} is a guess."
        detail = "If that is wrong, set the encoding. With utf-8 set, each line with a stray byte is named."
        doubts.append(Finding("encoding-guessed", "note", headline + example, detail))
    return tuple(doubts)
