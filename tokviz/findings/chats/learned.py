"""Rules about which turns of a conversation are learned."""

from collections.abc import Iterable

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.encoding.chats.grammar import Turn
from tokviz.encoding.chats.messages import usual_role
from tokviz.findings.chats.turns import (
    answers_in,
    conversations,
    end_cell,
    learn_the_answers,
    learns_an_ending,
    turn_name,
    turns_in,
)
from tokviz.findings.finding import Fault, merged
from tokviz.findings.labels.kinds import token_labels
from tokviz.findings.registry import rule
from tokviz.wording import count, listing, quote, sentence_case

# A row's number, a turn of it, and some of that turn's cells.
Place = tuple[int, Turn, list[int]]


def _trains_turns(batch: Batch) -> bool:
    return batch.predicts_next and bool(batch.grammar and token_labels(batch))


def _is_learned(row: Row, at: int) -> bool:
    return (row.labels or [])[at] != IGNORED


def _names(batch: Batch, places: list[Place]) -> str:
    more = f" and {count(len(places) - 2, 'more turn')}" if len(places) > 2 else ""
    names = [turn_name(batch, number, turn) for number, turn, _ in places[:2]]
    return sentence_case(", ".join(names) + more if more else listing(names))


def _cells(places: Iterable[Place]) -> tuple[tuple[int, int, int], ...]:
    return merged((number, at, at + 1) for number, _, cells in places for at in cells)


def questions_learned(batch: Batch) -> tuple[list[Place], bool]:
    """The learned words of the turns that are not the assistant's, and whether other such words are masked."""
    asked = [
        (number, row, turn)
        for number, row, turn in (turns_in(batch) if _trains_turns(batch) else ())
        if usual_role(turn.role) in ("system", "user", "tool")
    ]
    if not any(row.learned(turn.content) for _, row, turn in asked):
        return [], False
    piece = pieces(batch.checkpoint, (row.input_ids[at] for _, row, turn in asked for at in turn.content))
    # Trainers disagree about markers and whitespace, and nothing predicts a sample's first token.
    idle = {id for id, each in piece.items() if each.is_blank or id in batch.checkpoint.facts.specials}
    teaching = {number for number, row in enumerate(batch.rows) if set(row.labels or ()) != {IGNORED}}
    places, masks_some = [], False
    for number, row, turn in asked:
        words = [at for at in turn.content if row.input_ids[at] not in idle and at != turn.whole.start]
        if learned := [at for at in words if _is_learned(row, at)]:
            places.append((number, turn, learned))
        masks_some = masks_some or (len(learned) < len(words) and number in teaching)
    return places, masks_some


@rule(
    "wrong-turn-learned",
    "warning",
    "typed",
    "pasted",
    tasks=("train",),
    after=("template-applied-twice", "unknown-role", "packed-without-positions"),
)
def wrong_turn_learned(batch: Batch) -> Fault | None:
    """`train`, and a user, system or tool turn is learned while other such text is masked.

    Fix: labels on the answers alone.
    """
    places, masks_some = questions_learned(batch)
    if not (places and masks_some):
        return None
    number, _, cells = places[0]
    row = batch.rows[number]
    quoted = row.learned(range(cells[0], cells[-1] + 1))[:40]
    words = batch.checkpoint.decode([row.input_ids[at] for at in quoted]).strip()
    advice = "Mask turn by turn. Masking only up to the first answer leaves every later question learned."
    return Fault(
        f"{_names(batch, places)} {'is' if len(places) == 1 else 'are'} learned, though other prompts are masked.",
        f"The model is trained to write {quote(words)} itself, so it may go on as the user or make up a tool's result.",
        _cells(places),
        (learn_the_answers(batch, advice),),
        "labels",
    )


@rule("answer-partly-learned", "warning", "typed", "pasted", tasks=("train",), after=("wrong-turn-learned",))
def answer_partly_learned(batch: Batch) -> Fault | None:
    """`train`, and an answer is learned without its first token, its end marker or some tokens between.

    Fix: labels on the whole answer.
    """
    if not _trains_turns(batch):
        return None
    # Where no ending at all is learned, eos-not-learned says so.
    with_endings, places = learns_an_ending(batch), []
    pad = batch.checkpoint.facts.pad
    for number, row, turn in answers_in(batch):
        learned = row.learned(turn.answer)
        start = learned[0] if learned and learned[0] in turn.later_starts else max(turn.content.start, 1)
        stop = end_cell(batch, row, turn) + with_endings if turn.closer else turn.content.stop
        missed = sorted(set(range(start, stop)).difference(learned, row.sample_starts))
        if not with_endings and pad:
            missed = [at for at in missed if row.input_ids[at] != pad.id]
        if learned and missed:
            places.append((number, turn, missed))
    if not places:
        return None
    number, turn, (first, *_) = places[0]
    token = quote(batch.checkpoint.decode([batch.rows[number].input_ids[first]]))
    if first >= turn.closer.start and turn.closer:
        detail = f"The end marker {token} has the label -100, so the model does not learn to stop there."
    elif first == turn.content.start:
        detail = f"The first token, {token}, has the label -100, so the model does not learn how to begin."
    else:
        detail = f"{token} has the label -100, so the model does not learn that part."
    advice = "The boundary may be off by a token. Find it in the ids of the whole text, not of its parts."
    return Fault(
        f"{_names(batch, places)} {'is' if len(places) == 1 else 'are'} learned only in part.",
        detail,
        _cells(places),
        (learn_the_answers(batch, advice),),
        "labels",
    )


def _is_meant(batch: Batch, row: Row) -> bool:
    """Whether the chat itself says that its last answer is not to be learned."""
    answers = [each for each in batch.case.chats[row.sample] if each["role"] == "assistant"] if batch.case.chats else []
    return any(each.get("weight") == 0 for each in answers[-1:])


@rule("answer-not-learned", "warning", "typed", "pasted", tasks=("train",), after=("wrong-turn-learned",))
def answer_not_learned(batch: Batch) -> Fault | None:
    """`train`, and a conversation's last answer is masked, though the row learns something else.

    Fix: labels on every answer.
    """
    if not _trains_turns(batch):
        return None
    places = [
        (number, turn, list(turn.answer))
        for number, row in enumerate(batch.rows)
        for conversation in conversations(row)
        for turn in [each for each in conversation if each.role == "assistant" and each.content][-1:]
        if not row.learned(turn.answer) and row.learned(row.real) and not _is_meant(batch, row)
    ]
    if not places:
        return None
    advice = "The marker that opens an answer may have matched only some. If you mean to skip it, cut it off."
    return Fault(
        f"{_names(batch, places)} {'is' if len(places) == 1 else 'are'} not learned at all.",
        "It is the last answer of its conversation, so it takes up room and teaches nothing.",
        _cells(places),
        (learn_the_answers(batch, advice, every=True),),
        "labels",
    )
