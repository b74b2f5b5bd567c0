"""Checking each row of a set alone. Only the tokenizer and the template get many rows in one call."""

from collections.abc import Iterable, Iterator, Sequence

from tokviz.dataset.checking.checker import Checker, alone
from tokviz.dataset.checking.cores import on_all_cores
from tokviz.dataset.checking.plain import check_plain
from tokviz.dataset.checking.sizes import prompt_lengths
from tokviz.dataset.checking.tally import Counts, Tally
from tokviz.dataset.readers.rows import DataRow, Skipped
from tokviz.encoding import Batch
from tokviz.findings.chats.answers import boundary_merge
from tokviz.findings.coverage import coverage
from tokviz.findings.labels.tags import unknown_tag
from tokviz.findings.registry import Rule, inputs_of, rules_for
from tokviz.findings.running import faults_in, spots_in
from tokviz.findings.screens import PlainTexts
from tokviz.findings.text.vocabulary import special_token_in_text, unknown_tokens


def check_chunks(tally: Tally, chunks: Iterable[list[DataRow]]) -> Iterator[int]:
    """Take in the chunks, and yield the rows that are done so far."""
    checker = tally.checker
    parts = chunks if checker.has_plain_texts else (group for chunk in chunks for group in checker.groups(chunk))
    for counts in on_all_cores(_check, checker, parts):
        tally.merge(counts)
        yield tally.sizes.counts.total()


def _check(checker: Checker, rows: list[DataRow]) -> Counts:
    counts = Counts()
    if checker.has_plain_texts and (left := check_plain(checker, rows, counts)) is not None:
        too_long = Skipped()
        _run_rules(checker, left, counts, too_long, are_measured=True)
        for row, _ in too_long.first:
            counts.unchecked.add(0, row)
    else:
        _run_rules(checker, rows, counts, counts.skipped, are_measured=False)
    return counts


def _run_rules(checker: Checker, rows: Sequence[DataRow], counts: Counts, skipped: Skipped, are_measured: bool) -> None:
    for row, batch, rules in _each_alone(checker, rows, skipped):
        prompts = prompt_lengths(batch) if checker.learns_completions(row) else None
        length = len(batch.rows[0].real) if are_measured else counts.measure(row, batch, batch.rows, prompts=prompts)
        faults = faults_in(batch, rules)
        if boundary_merge in faults and row.inputs[0]["has_prompt_inside"]:  # The boundary is not the user's.
            del faults[boundary_merge]
        counts.flag(length, row, faults)
        counts.count_labels(batch, prompts)
        counts.count_changes(length, row, checker.changes(row))
        counts.coverages |= {coverage(batch)}
        if batch.given:
            counts.unknown_tokens += sum(len(batch.unknown(number)) for number in range(len(batch.sources)))
        elif faults:
            spots = spots_in(batch.sources, (unknown_tokens, special_token_in_text), batch.case, batch.checkpoint)
            counts.count_odd_tokens(length, row, batch.sources, spots, batch.checkpoint)
        if batch.case.tags and unknown_tag not in faults:
            for tag in {tag for tag in batch.case.tags[0] if isinstance(tag, str)}:
                counts.tags[tag].add(length, row)


def _each_alone(
    checker: Checker, rows: Sequence[DataRow], skipped: Skipped
) -> Iterator[tuple[DataRow, Batch, list[Rule]]]:
    """Each row with the batch that it makes by itself, and the rules that may fire on it."""
    for group, batch in checker.batches(rows, skipped):
        rules, sources = rules_for(inputs_of(batch), batch.case.task, in_a_set=True), batch.sources
        texts = PlainTexts(
            batch.case, batch.checkpoint, [each.text for each in sources], [each.ids for each in sources]
        )
        # A spot looks at one text alone, so its screen holds for a rendered chat too.
        picked = {
            rule: {sources[number].sample % len(group) for number in rule.screen(texts)}
            for rule in (rules if batch.case.chats else ())
            if rule.spot and rule.screen
        }
        for place, row in enumerate(group):
            yield row, alone(batch, place, len(group)), [each for each in rules if place in picked.get(each, (place,))]
