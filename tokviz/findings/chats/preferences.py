"""Rules about pairs of a chosen and a rejected answer."""

from collections.abc import Iterable, Iterator
from os.path import commonprefix

from tokviz.encoding import Batch, Row
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import listing


def _pairs(batch: Batch) -> Iterator[tuple[int, Row, Row]]:
    return ((number, batch.rows[number], batch.rows[number + batch.pairs]) for number in range(batch.pairs))


def _names(batch: Batch, numbers: Iterable[int]) -> str:
    return listing(batch.row_label(number).replace("chosen ", "pair ").removesuffix(" (chosen)") for number in numbers)


def _answer(row: Row) -> range:
    return row.real[len(row.prompt) :] or row.real


@rule("chosen-equals-rejected", "warning", "completions", "chats", "pasted")
def chosen_equals_rejected(batch: Batch) -> Fault | None:
    """The two sides of a preference have the same ids, as given or within `max_length`.

    Fix: drop the pair, or raise `max_length`.
    """
    room = batch.case.max_length
    kept = slice(-room, None) if room and batch.plan.truncation_side == "left" else slice(room)
    same = [(number, one, other) for number, one, other in _pairs(batch) if one.real_ids[kept] == other.real_ids[kept]]
    if not same:
        return None
    _, chosen, rejected = same[0]
    cause = ""
    if chosen.real_ids != rejected.real_ids:
        cause = f" Truncation to {room:,} tokens cuts off all that they differ in."
    elif batch.checkpoint.stop_ids.isdisjoint(chosen.real_ids[-2:]):
        cause = " Neither has an end, so truncation may have cut off all that they differ in."
    return Fault(
        f"Chosen equals rejected in {_names(batch, (number for number, _, _ in same))}.",
        f"Such a pair teaches no preference.{cause}",
        merged((row.sample, _answer(row).start, row.real.stop) for _, *rows in same for row in rows),
        (Fix("Make them differ", advice="Drop such pairs, or raise max_length until the answers fit."),),
    )


@rule("prompts-differ", "warning", "completions", "chats", "pasted")
def prompts_differ(batch: Batch) -> Fault | None:
    """The two sides of a preference do not have the same prompt.

    Fix: tokenize and cut the prompt once.
    """
    parted = []
    for number, chosen, rejected in _pairs(batch):
        shared = len(commonprefix([chosen.real_ids, rejected.real_ids]))  # noqa: RUF071
        if shared < min(len(chosen.prompt), len(rejected.prompt)) and not _part_in_an_answer(chosen, shared):
            parted.append(
                (number, [(row.sample, row.real[shared], row.real[shared] + 1) for row in (chosen, rejected)])
            )
    if not parted:
        return None
    advice = "Tokenize and cut the prompt once. Cutting whole rows from the left leaves each side another start."
    return Fault(
        f"Chosen and rejected do not share their prompt in {_names(batch, (number for number, _ in parted))}.",
        "The model then compares answers to two different questions.",
        merged(cell for _, cells in parted for cell in cells),
        (Fix("Share the prompt", advice=advice),),
    )


def _part_in_an_answer(row: Row, shared: int) -> bool:
    """Whole conversations may part at any answer, and go on differently from there."""
    at = row.real.start + shared
    return row.labels is None and any(turn.role == "assistant" and at in turn.answer for turn in row.turns or ())
