"""What the rules about conversations ask of a batch's turns."""

from collections.abc import Iterable, Iterator

from tokviz.case.trainers import id_rows
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.encoding.chats.grammar import Turn
from tokviz.encoding.labels import label_rule
from tokviz.findings.finding import Fix
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.screens import PlainTexts

MEND_THE_MARKS = Fix(
    "Mend the template's marks",
    advice="Put {% generation %} around each answer and its end marker, and around nothing else.",
)


def may_have_turns(texts: PlainTexts) -> Iterable[int]:
    """The screen of a rule about turns, which plain texts have in training, or as prompts with markers."""
    task = texts.case.task
    return texts.holding(texts.checkpoint.facts.added) if task == "generate" else texts.all_if(task == "train")


def mask_of(batch: Batch, number: int, name: str) -> list[int] | None:
    """A pasted row's `assistant_masks` or `completion_mask`."""
    value = (batch.case.batch or {}).get(name)
    rows = id_rows(value) if isinstance(value, list) else []
    is_whole = number < len(rows) and isinstance(rows[number], list) and len(rows[number]) == len(batch.rows[number])
    return rows[number] if is_whole else None


def turns_in(batch: Batch) -> Iterator[tuple[int, Row, Turn]]:
    return ((number, row, turn) for number, row in enumerate(batch.rows) for turn in row.turns or ())


def answers_in(batch: Batch) -> Iterator[tuple[int, Row, Turn]]:
    return (each for each in turns_in(batch) if each[2].role == "assistant" and each[2].answer)


def conversations(row: Row) -> list[list[Turn]]:
    found: list[list[Turn]] = []
    for turn in row.turns or ():
        if turn.opens_conversation or not found:
            found.append([])
        found[-1].append(turn)
    return found


def ends_conversation(row: Row, turn: Turn) -> bool:
    return any(turn is last for *_, last in conversations(row))


def turn_name(batch: Batch, number: int, turn: Turn) -> str:
    """As in "user turn 2 of row 1" or "answer 1 of chat 3"."""
    alike = [each for each in batch.rows[number].turns or () if each.role == turn.role]
    noun = "answer" if turn.role == "assistant" else f"{turn.role} turn"
    return f"{f'{noun} {alike.index(turn) + 1}' if len(alike) > 1 else f'the {noun}'} of {batch.row_label(number)}"


def end_cell(batch: Batch, row: Row, turn: Turn) -> int:
    """The cell of a closed answer at which generation stops."""
    stops = batch.checkpoint.stop_ids
    return next((at for at in range(turn.closer.start, turn.stop) if row.input_ids[at] in stops), turn.stop - 1)


def has_empty_answer(batch: Batch, row: Row) -> bool:
    """Whether a closed answer has nothing but a little whitespace after its reasoning."""
    for turn in row.turns or ():
        if turn.role == "assistant" and turn.closer:
            start, stop = max(turn.later_starts or [turn.content.start]), turn.content.stop
            if stop - start <= 2:
                said = pieces(batch.checkpoint, row.input_ids[start:stop]).values()
                if all(piece.is_blank for piece in said):
                    return True
    return False


def learns_an_ending(batch: Batch) -> bool:
    ends = ((row, end_cell(batch, row, turn)) for _, row, turn in answers_in(batch) if turn.closer)
    return any(row.labels is None or row.learned(range(at, at + 1)) for row, at in ends)


def learn_the_answers(batch: Batch, advice: str, every: bool = False) -> Fix:
    """Labels on each answer that has some, or on `every` answer, and on nothing else."""
    if not batch.given:
        if label_rule(batch.case, batch.checkpoint) != "answer":
            return Fix("Learn only the answers", {"label_rule": "answer"})
        chat = batch.sources[0].chat
        return (
            MEND_THE_MARKS if chat and chat.generated is not None else Fix("Label the answers yourself", advice=advice)
        )
    labels = [[IGNORED] * len(row) if row.turns else row.labels or [] for row in batch.rows]
    for number, row, turn in answers_in(batch):
        if every or row.learned(turn.answer):
            labels[number][turn.answer.start : turn.answer.stop] = row.input_ids[turn.answer.start : turn.answer.stop]
    return Fix("Learn exactly the answers", with_fields(batch, labels=labels), advice=advice)


def is_cut_answer(batch: Batch, row: Row, turn: Turn) -> bool:
    """Whether a conversation stops inside this answer, which its template would have closed."""
    is_open = turn.role == "assistant" and turn.content and not turn.closer
    if not (is_open and batch.grammar):
        return False
    if batch.given:
        return bool(batch.grammar.last_closer) and ends_conversation(row, turn)
    return turn.whole.stop == row.runs[-1].at + row.runs[-1].length and bool(batch.cut(row.runs[-1].source))
