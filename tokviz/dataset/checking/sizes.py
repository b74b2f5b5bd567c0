"""What is counted of one row."""

from os.path import commonprefix
from typing import Any

from tokviz.case import Span
from tokviz.dataset.readers.media import content_text
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.findings.chats.turns import end_cell, is_cut_answer


def prompt_lengths(batch: Batch) -> list[int] | None:
    """For each side of one row, the tokens before its completion. None unless each has something to learn."""
    if not all(row.learned(row.real) for row in batch.rows):
        return None
    if (prompt := batch.sources[0].prompt_ids) is None:
        return [len(row.prompt) for row in batch.rows]
    # TRL's completion starts where the ids of the prompt alone first differ from those of any side.
    shared = _shared_start(prompt, *(source.ids for source in batch.sources))
    return [max(_opening(batch, row) + shared, 1) for row in batch.rows]


def answer_edges(batch: Batch, row: Row, prompt: int | None = None) -> Span | None:
    """How many tokens must be kept to learn anything, and to keep the last answer whole."""
    if row.labels is None or len(row.sample_starts) > 1:
        return None
    if not (learned := row.learned(row.real)):
        return None
    first, last = learned[0] - row.real.start if prompt is None else prompt, learned[-1]
    if batch.plan.truncation_side == "left":
        opening, start = _opening(batch, row), _last_answer_start(row, last)
        # Nothing predicts the first token that is kept.
        return row.real.stop - last + max(opening, 1), 0 if start is None else row.real.stop - start + opening
    if row.turns and is_cut_answer(batch, row, row.turns[-1]):  # It is counted as cut already.
        return first + 1, 0
    for turn in [turn for turn in row.turns or () if turn.role == "assistant" and turn.closer and last in turn.whole]:
        last = min(last, end_cell(batch, row, turn))
    return first + 1, last + 1 - row.real.start


def _last_answer_start(row: Row, last: int) -> int | None:
    """None for a text that is learned whole."""
    for turn in reversed(row.turns or ()):
        if turn.role == "assistant" and row.learned(turn.answer):
            return turn.content.start
    masked = (at for at in range(last, row.real.start - 1, -1) if (row.labels or [])[at] == IGNORED)
    return next((at + 1 for at in masked), None)


def picture_end(batch: Batch, row: Row, image_id: int) -> int:
    """How many tokens must be kept for every picture to be whole."""
    ids = row.real_ids
    if batch.plan.truncation_side == "left":
        return len(ids) - ids.index(image_id) + _opening(batch, row)
    closing = 0 if batch.given else batch.plan.specials - _opening(batch, row)
    return len(ids) - ids[::-1].index(image_id) + closing


def parting(batch: Batch, chosen: Row, rejected: Row) -> int | None:
    """How many tokens must be kept for the sides to differ, if they do."""
    one, other = (side.input_ids[side.real.start : side.real.stop] for side in (chosen, rejected))
    if one == other:
        return None
    if batch.plan.truncation_side == "right":
        return _shared_start(one, other) + 1
    opening = _opening(batch, chosen)
    return opening + _shared_start(one[opening:][::-1], other[opening:][::-1]) + 1


def _opening(batch: Batch, row: Row) -> int:
    """The special tokens that the tokenizer puts first, however it cuts."""
    return row.runs[0].at - row.real.start if row.runs and not batch.given else 0


def _shared_start(*ids: list[int]) -> int:
    return len(commonprefix(ids))  # noqa: RUF071


def is_empty(row: DataRow) -> bool:
    return not all(str(text).strip() for given in row.inputs for text in _needed_texts(given))


def _needed_texts(given: Any) -> list[Any]:
    """A blank system prompt, tool call or tool result is usual."""
    if isinstance(given, str):
        return [given]
    if messages := given.get("messages"):
        spoken = [each for each in messages if each["role"] not in ("system", "tool") and not each.get("tool_calls")]
        return [content_text(each.get("content") or "") for each in spoken or messages]
    if "input_ids" not in given and "tokens" in given:
        return ["".join(given["tokens"])]
    return [given["completion"]] if "completion" in given else []
