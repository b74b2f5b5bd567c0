"""Plain texts and pairs. All are counted, and each rule gets those that its own screen picks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import add
from typing import Any

from tokviz.case import limits
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.dataset.checking.checker import Checker
from tokviz.dataset.checking.counts import LengthCounts
from tokviz.dataset.checking.tally import Counts
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding import Source
from tokviz.encoding.dropped import with_losses
from tokviz.encoding.sources import tokenized
from tokviz.errors import is_fault
from tokviz.findings import Fault
from tokviz.findings.registry import Rule, rules_for
from tokviz.findings.running import spots_in, unexplained
from tokviz.findings.screens import PlainTexts


def check_plain(checker: Checker, rows: list[DataRow], counts: Counts) -> list[DataRow] | None:
    """Count the rows, and run the rules that need no batch. It gives the rows that are left for the other rules.

    Where the tokenizer refuses a text, it counts nothing and gives None.
    """
    checkpoint, sides = checker.checkpoint, len(rows[0].inputs)
    texts = list(chain.from_iterable(row.inputs for row in rows))
    try:
        # Offsets take a third longer, so they are asked for at once only where the last rows wanted many.
        at_once = checker.recent.get("wants offsets", False)
        encodings = _encode(checkpoint, texts, with_offsets=at_once)
        ids = checkpoint.plain_ids(texts) if encodings is None else [each.ids for each in encodings]
        picked = _picked(checker, PlainTexts(checker.case, checkpoint, texts, ids), sides)
        # The first row shows what the rules can check at all.
        spotted = [
            place for place, rules in picked.items() if place and _need_no_batch(rules) and _is_short(rows[place])
        ]
        wanted = [place * sides + side for place in spotted for side in range(sides)]
        traced = [encodings[number] for number in wanted] if encodings and at_once else None
        with_offsets = _sources(checker, [texts[number] for number in wanted], traced)
    except BaseException as error:
        if not is_fault(error):
            raise
        return None
    checker.recent["wants offsets"] = len(spotted) > len(rows) / 3

    lengths = list(map(len, ids))
    lengths = [
        length + checker.specials for length in (map(add, lengths[::2], lengths[1::2]) if sides > 1 else lengths)
    ]
    counts.sizes = counts.widths = LengthCounts.of(lengths, rows)
    if not all(map(str.strip, texts)):
        for place in sorted({number // sides for number, text in enumerate(texts) if not text.strip()}):
            counts.empty.add(lengths[place], rows[place])
    checked = with_losses(with_offsets, checkpoint)
    for number, place in enumerate(spotted):
        of_row = checked[number * sides : (number + 1) * sides]
        spots = spots_in(of_row, picked[place], checker.case, checkpoint)
        counts.flag(lengths[place], rows[place], unexplained({rule: Fault("", "", spots[rule]) for rule in spots}))
        counts.count_odd_tokens(lengths[place], rows[place], of_row, spots, checkpoint)
    return [rows[place] for place in sorted({0, *picked}.difference(spotted))]


def _encode(checkpoint: Checkpoint, texts: list[str], with_offsets: bool) -> list[Any] | None:
    """The backend's encodings. None where the tokenizer must be called itself."""
    if not _leaves_encoding_to_its_backend(checkpoint):
        return None
    with checkpoint.borrow_backend(sum(map(len, texts))) as backend:
        encode = backend.encode_batch if with_offsets else backend.encode_batch_fast
        return list(encode(texts, add_special_tokens=False))


@per_checkpoint
def _leaves_encoding_to_its_backend(checkpoint: Checkpoint) -> bool:
    from transformers import PreTrainedTokenizerFast

    with checkpoint.borrow() as tokenizer:
        subclasses = set(type(tokenizer).__mro__).difference(PreTrainedTokenizerFast.__mro__)
    overrides = any("encode" in name or "call" in name for each in subclasses for name in vars(each))
    return checkpoint.facts.has_stages and not overrides


def _sources(checker: Checker, texts: list[str], encodings: list[Any] | None) -> Sequence[Source]:
    encodings = encodings or (_encode(checker.checkpoint, texts, with_offsets=True) if texts else [])
    if encodings is None:
        return tokenized([Source(0, 0, "", text) for text in texts], checker.case, checker.checkpoint, is_target=False)
    return [Source(0, 0, "", text, each.ids, each.offsets) for text, each in zip(texts, encodings, strict=True)]


def _picked(checker: Checker, texts: PlainTexts, sides: int) -> dict[int, list[Rule]]:
    """By a row's place, the rules that may fire on it."""
    picked = defaultdict(list)
    for rule in rules_for(("typed", checker.columns.kind), checker.case.task, in_a_set=True):
        numbers = rule.screen(texts) if rule.screen else texts.all_if(True)
        for place in {number // sides for number in numbers}:
            picked[place].append(rule)
    return picked


def _need_no_batch(rules: list[Rule]) -> bool:
    return all(rule.spot for rule in rules)


def _is_short(row: DataRow) -> bool:
    """A finding is put into words on a case of its row."""
    return sum(map(len, row.inputs)) <= limits.CHARACTERS
