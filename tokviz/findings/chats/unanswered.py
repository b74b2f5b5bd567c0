"""Rules about a conversation that stops before its answer."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tokviz.encoding import Batch, Cells
from tokviz.encoding.chats.grammar import ROLES, UNKNOWN, Turn
from tokviz.findings.chats.messages import nested_messages
from tokviz.findings.chats.turns import turn_name
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.wording import listing, sentence_case

_MAY_ANSWER = ("assistant", UNKNOWN)


class _Unanswered(NamedTuple):
    number: int
    turns: list[Turn]
    last_cell: Cells

    @property
    def has_an_answer(self) -> bool:
        return any(turn.role in _MAY_ANSWER for turn in self.turns)


def _may_be_cut(batch: Batch) -> str:
    return " Truncation may have done this." if batch.given else ""


def _unanswered(batch: Batch) -> Iterator[_Unanswered]:
    """The samples that end in a prompt. Those with another finding for it, as of a cut made here, are left out."""
    if not batch.predicts_next or batch.plan.windows or batch.grammar is None:
        return
    for number, row in enumerate(batch.rows):
        starts = [turn.whole.start for turn in row.turns or ()]
        for sample in row.samples if starts else ():
            inside = (row.turns or ())[bisect_left(starts, sample.start) : bisect_left(starts, sample.stop)]
            # An answer that is only opened does not count.
            turns = [turn for turn in inside if turn.role != "assistant" or turn.answer]
            if not turns or turns[-1].role in _MAY_ANSWER or any(turn.role not in (*ROLES, UNKNOWN) for turn in turns):
                continue
            if not batch.given and (batch.cut(row.sample) or nested_messages(batch, row.sample, batch.grammar)):
                continue
            # Without labels, a whole prompt may be meant to generate from.
            is_whole = inside[-1].closer or inside[-1].role == "assistant"
            if row.learned(sample) or (row.labels is None and not is_whole):
                yield _Unanswered(number, turns, (number, sample.stop - 1, sample.stop))


@rule("answer-missing", "warning", "typed", "pasted", tasks=("train",), explained_by=("chosen-equals-rejected",))
def answer_missing(batch: Batch) -> Fault | None:
    """`train`, and a conversation that is learned has no answer at all, as when its question fills the row.

    Fix: room for the answer, or leave the row out.
    """
    found = [each for each in _unanswered(batch) if not each.has_an_answer]
    if not found:
        return None
    names = list(dict.fromkeys(batch.row_label(each.number) for each in found))
    advice = "Raise max_length, or drop the rows that do not fit. " if batch.given else ""
    return Fault(
        f"{sentence_case(listing(names))} {'ends' if len(names) == 1 else 'end'} before the answer.",
        "The model never learns a reply to that prompt." + _may_be_cut(batch),
        tuple(each.last_cell for each in found),
        (Fix("Keep the answer", advice=f"{advice}End each conversation with the assistant's turn."),),
    )


@rule("last-turn-unanswered", "note", "typed", "pasted", tasks=("train",))
def last_turn_unanswered(batch: Batch) -> Fault | None:
    """`train`, and a user's turn follows the last answer. It says so if the assistant also speaks first.

    Fix: end on an answer; check the roles.
    """
    found = [each for each in _unanswered(batch) if each.turns[-1].role == "user" and each.has_an_answer]
    if not found:
        return None
    names = [turn_name(batch, each.number, each.turns[-1]) for each in found]
    opener = next(turn.role for turn in found[0].turns if turn.role != "system")
    swapped = " The assistant also speaks first, so the two roles may be swapped." if opener == "assistant" else ""
    return Fault(
        f"{sentence_case(listing(names, 3))} {'has' if len(names) == 1 else 'have'} no answer.",
        "It takes up room and teaches no reply." + _may_be_cut(batch) + swapped,
        tuple(each.last_cell for each in found),
        (Fix("End on an answer", advice="Check who has which role, and drop what follows the last answer."),),
    )
