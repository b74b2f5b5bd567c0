"""What is counted of one row."""

from typing import Any

from tokviz.case import Span
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding import Batch, Row
from tokviz.findings.chats.turns import end_cell, is_cut_answer


def answer_edges(batch: Batch, row: Row) -> Span | None:
    """How many tokens it takes to reach the first that is learned, and the end of the last answer."""
    if row.labels is None or len(row.sample_starts) > 1:
        return None
    if not (learned := row.learned(row.real)):
        return None
    first, last = learned[0], learned[-1]
    if row.turns and is_cut_answer(batch, row, row.turns[-1]):  # It is counted as cut already.
        return first + 1 - row.real.start, 0
    for turn in [turn for turn in row.turns or () if turn.role == "assistant" and turn.closer and last in turn.whole]:
        last = min(last, end_cell(batch, row, turn))
    return first + 1 - row.real.start, last + 1 - row.real.start


def is_empty(row: DataRow) -> bool:
    return not all(str(text).strip() for given in row.inputs for text in _needed_texts(given))


def _needed_texts(given: Any) -> list[Any]:
    """A blank system prompt, tool call or tool result is usual."""
    if isinstance(given, str):
        return [given]
    if messages := given.get("messages"):
        spoken = [each for each in messages if each["role"] not in ("system", "tool") and not each.get("tool_calls")]
        return [each.get("content") or "" for each in spoken or messages]
    if "input_ids" not in given and "tokens" in given:
        return ["".join(given["tokens"])]
    return [given["completion"]] if "completion" in given else []
