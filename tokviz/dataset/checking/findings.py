"""The findings about a whole set: those of its rows, counted, and those that only a set shows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tokviz.dataset.checking.counts import SHOWN_ROWS, Flagged
from tokviz.dataset.checking.tally import Key, Tally
from tokviz.dataset.readers.changes import CHANGES
from tokviz.dataset.readers.rows import REFUSED, DataRow
from tokviz.encoding import Batch
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.chats.answers import answer_truncated, nothing_to_learn
from tokviz.findings.chats.messages import unknown_role
from tokviz.findings.chats.preferences import chosen_equals_rejected
from tokviz.findings.finding import SEVERITIES
from tokviz.findings.labels.tags import other_letter_case, unknown_tag
from tokviz.findings.registry import RULES, place_of, reports
from tokviz.findings.settings.length import exceeds_model_limit, over_the_limit, text_truncated
from tokviz.wording import count, listing, quote, visible

_FEW_ROWS = 5
_FEW_CAUSES = 3
_RAISE_IT = (Fix("Make room", advice="Raise max_length, or drop the rows that do not fit."),)
_LEFT_OUT = "Such rows are left out of every figure here."
Counted = tuple[Finding, Flagged]


@dataclass(frozen=True)
class SetFinding:
    finding: Finding
    # The rows of its examples, as far as they can be opened.
    rows: tuple[DataRow, ...]
    # The batch that shows it, where that was not made by tokviz.
    batch: Batch | None = None


def set_findings(tally: Tally, max_length: int | None, doubts: tuple[Finding, ...] = ()) -> list[SetFinding]:
    """`max_length` is where the rows will be cut, if they will."""
    total = tally.total
    by_key: dict[Key, Counted] = {}
    for finding, flagged in (*_of_rules(tally), *_of_lengths(tally, max_length), *_of_the_whole(tally)):
        if flagged.rows and (key := (finding.code, finding.severity)) in by_key:
            earlier, rows = by_key[key]
            detail = f"{earlier.detail} It has another cause in {count(flagged.rows, 'more row')}. {finding.headline}"
            by_key[key] = replace(earlier, detail=detail, fixes=(*earlier.fixes, *finding.fixes)), rows + flagged
        elif flagged.rows:
            by_key[key] = finding, flagged
    results = [
        SetFinding(counted(finding, rows, total), tuple(row for _, row in rows.first if row.inputs), batch)
        for key, (finding, rows) in by_key.items()
        for batch in [tally.batches.get(key)]
    ]
    results += [SetFinding(replace(each, count=total), ()) for each in doubts]
    return in_order(results)


def in_order(results: Iterable[SetFinding]) -> list[SetFinding]:
    return sorted(results, key=lambda each: (SEVERITIES.index(each.finding.severity), place_of(each.finding.code)))


def counted(finding: Finding, flagged: Flagged, total: int) -> Finding:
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
        examples=tuple(row.number - 1 for _, row in flagged.first),
    )


def _first(flagged: Flagged) -> str:
    return f"row {flagged.first[0][1].number:,}" if flagged.first else "a row"


def _of_rules(tally: Tally) -> Iterator[Counted]:
    restating = {rule.code: rule.restate for rule in RULES if rule.restate}
    for key, flagged in tally.found.items():
        finding, names = tally.worded(key), sorted(tally.names.get(key[0], ()), key=lambda name: (name.lower(), name))
        yield restating[finding.code](finding, names) if names else finding, flagged


def _of_lengths(tally: Tally, max_length: int | None) -> Iterator[Counted]:
    limit = tally.checkpoint.limit
    if limit and (max_length is None or max_length > limit) and (over := tally.widths.beyond(limit)).rows:
        widest = over.first[0][0]
        yield exceeds_model_limit.finding(over_the_limit(tally.checkpoint, _first(over), widest, widest)), over
    if max_length is None:
        return
    at = f"At max_length {max_length:,},"
    if (longer := tally.targets.beyond(max_length)).rows:
        yield _targets_longer(longer), longer
    idle, cut, same = (each.beyond(max_length) for each in (tally.answer_starts, tally.answer_ends, tally.partings))
    torn = tally.picture_ends.beyond(max_length)
    yield _picture_cut(f"{at} a picture of {_first(torn)} is cut."), torn
    left = tally.checker.cuts_left
    has_sides = any(key.startswith("chosen") for key in tally.checker.columns.by_key)
    dropped = " TRL's RewardTrainer cuts no pair, but drops each that is too long." if has_sides else ""
    filler = "What follows the answer" if left else "The prompt"
    detail = f"{filler} fills the row, and a batch of such rows has a loss of NaN.{dropped}"
    yield nothing_to_learn.finding(Fault(f"{at} {_first(idle)} has nothing to learn.", detail, (), _RAISE_IT)), idle
    harm = "the end of an answer with no prompt" if left else "an answer that never ends"
    detail = f"Where a part of it is left, the model learns {harm}.{dropped}"
    yield answer_truncated.finding(Fault(f"{at} an answer of {_first(cut)} is cut.", detail, (), _RAISE_IT)), cut
    headline, detail = f"{at} chosen equals rejected in {_first(same)}.", "Truncation takes all that they differ in."
    yield chosen_equals_rejected.finding(Fault(headline, detail, (), _RAISE_IT)), same
    if left or not tally.answer_ends.counts:
        long = tally.sizes.beyond(max_length)
        headline = f"{at} {_first(long)} is cut{' on the left' if left else ''}."
        detail = f"The model never sees {'its start' if left else 'the rest'}.{dropped}"
        if left and tally.labelled:
            detail += ' TRL ignores truncation_side, and cuts on the right unless truncation_mode is "keep_end".'
        yield text_truncated.finding(Fault(headline, detail)), long


def _of_the_whole(tally: Tally) -> Iterator[Counted]:
    yield _empty_text(tally), tally.empty
    if tally.labelled and not tally.learned and not tally.flagged(nothing_to_learn.code).rows:
        detail = "Only answers get labels, and an unknown role hides them. The loss would be NaN."
        finding = nothing_to_learn.finding(Fault("No token of the whole set is learned.", detail))
        yield finding, tally.flagged(unknown_role.code)
    if slips := other_letter_case({tag: rows.rows for tag, rows in tally.tags.items()}):
        slip = max(slips, key=lambda tag: tally.tags[tag].rows)
        others = f" The same holds for {listing(quote(tag) for tag in slips if tag != slip)}." if len(slips) > 1 else ""
        headline = f"Other rows write {quote(slip)} as {quote(slips[slip])}."
        yield unknown_tag.finding(Fault(headline, f"Each spelling gets a number of its own.{others}")), tally.tags[slip]
    if tally.changes:
        yield _trainers_differ(tally), tally.changed
    yield _row_unchecked(tally.unchecked), tally.unchecked
    skipped = tally.skipped
    for report, total in ((_template_refuses, skipped.refused), (_row_unreadable, skipped.total - skipped.refused)):
        listed = [each for each in skipped.first if each[1].startswith(REFUSED) == (report is _template_refuses)]
        yield report(_causes(listed)), Flagged(total, tuple((0, row) for row, _ in listed[:SHOWN_ROWS]))


def _causes(listed: list[tuple[DataRow, str]]) -> str:
    firsts: dict[str, int] = {}
    for row, reason in listed:
        firsts.setdefault(reason.rstrip("."), row.number)
    causes = [f"Row {number:,} {reason}." for reason, number in firsts.items()]
    return visible(" ".join(causes[:_FEW_CAUSES])) or "They cannot be used."


@reports("empty-text", ("note", "warning"), "data set")
def _empty_text(tally: Tally) -> Fault:
    """A text, a side of a pair, a question or an answer is blank. A warning for most rows of a set with answers."""
    headline = f"A text of {_first(tally.empty)} is empty."
    if tally.labelled and tally.empty.rows > max(tally.sizes.counts.total() / 2, _FEW_ROWS):
        detail = "Most rows have an empty prompt or answer, so the model may learn to say nothing."
        return Fault(headline, detail, severity="warning")
    return Fault(
        headline, "Where it is the answer, the row teaches the model to say nothing." if tally.labelled else ""
    )


@reports("targets-longer", "note", "data set")
def _targets_longer(rows: Flagged) -> Fault:
    """An encoder-decoder's labels are longer than the `max_length`, which goes by the inputs alone.

    Fix: a `max_length` of their own.
    """
    return Fault(
        f"The labels of {_first(rows)} have {count(rows.first[0][0], 'token')}, more than max_length.",
        "The lengths here are those of input_ids, so choose another max_length for the targets.",
    )


@reports("image-tokens-mismatch", "error", "data set")
def _picture_cut(headline: str) -> Fault:
    """`max_length` cuts into the tokens of a row's picture.

    Fix: a greater `max_length`, or smaller pictures through `processor_kwargs`.
    """
    detail = "The processor raises, or else the model does: “Image features and image tokens do not match”."
    return Fault(headline, detail, fixes=_RAISE_IT)


@reports("trainers-differ", "note", "data set")
def _trainers_differ(tally: Tally) -> Fault:
    """A row is changed in order to be read, or is read as only some trainers read it.

    Fix: `tokviz.audit(trainer)` or `tokviz run`, which see what your trainer makes of it.
    """
    fixes = (Fix("Ask the trainer", advice="tokviz.audit(trainer) and tokviz run check what it really gets."),)
    found = [(*CHANGES[key], tally.changes[key].rows) for key in CHANGES if key in tally.changes]
    if len(found) == 1:
        return Fault(found[0][0], found[0][1], fixes=fixes)
    said = (f"{done.removesuffix('.')} ({count(rows, 'row')}). {others}" for done, others, rows in found)
    return Fault(f"Your trainer may read them otherwise, in {len(found)} ways.", " ".join(said), fixes=fixes)


@reports("template-refuses", "warning", "data set")
def _template_refuses(causes: str) -> Fault:
    """The chat template raises on a row, which is left out."""
    return Fault(causes, _LEFT_OUT)


@reports("row-unreadable", "warning", "data set")
def _row_unreadable(causes: str) -> Fault:
    """A row is damaged or not of the shape, and is left out."""
    return Fault(causes, _LEFT_OUT)


@reports("row-unchecked", "warning", "data set")
def _row_unchecked(rows: Flagged) -> Fault:
    """A plain text that a rule might fire on is past the [limits of a case](cases.md#limits)."""
    return Fault(f"The rules could not check {_first(rows)}, which is too long for them.", "Its tokens are counted.")
