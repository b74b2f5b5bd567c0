"""A long text after an edit: only the stretch around the edit is tokenized again.

That needs a pipeline which starts anew at each space. As a check on the very text, the stretch as it was must give the
same tokens alone as it did in its place.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import HEAVY
from tokviz.checkpoints.restarts import WORD_END, restarts_at_spaces
from tokviz.encoding.batch import Batch, Row, Source, Span
from tokviz.encoding.rows import UNPADDED_UNCUT, library_rows

# The characters that stay on each side of the edit, and the most that a stretch may have.
_MARGIN, _LONGEST = 200, HEAVY // 4
_FIRST_CUT = re.compile(rf"(?<={WORD_END}) ")
_LAST_CUT = re.compile(rf".*{WORD_END}(?= )", re.DOTALL)
_FIELDS = (
    "input_ids", "attention_mask", "special_tokens_mask", "offset_mapping", "sequence_ids", "word_ids",
    "token_type_ids",
)  # fmt: skip


@dataclass(frozen=True)
class Edit:
    sources: tuple[Source, ...]
    _before: Batch
    # Which source changed, from which token on, and the rows of that stretch alone.
    _number: int
    _first: int
    _old: Row
    _new: Row

    def rows(self) -> list[Row] | None:
        """None where they are cut, or their padding does more than follow the edited row."""
        plan, rows = self._before.plan, list(self._before.rows)
        edited, growth = rows.pop(self._number), len(self._new) - len(self._old)
        if plan.truncation:
            return None
        if plan.padding:
            widest = max((len(row.real) for row in rows), default=0)
            if plan.padding != "longest" or plan.multiple or widest >= len(edited.real) + min(growth, 0):
                return None
            rows = [_with_more_padding(row, growth, plan.padding_side) for row in rows]
        rows.insert(self._number, self._row(edited))
        return rows

    def _row(self, row: Row) -> Row:
        source, (run,) = self.sources[self._number], row.runs
        start, stop = run.at, run.at + run.length
        words: list[Any] = (row.word_ids or [])[start:stop]
        old, new = ([word or 0 for word in each.word_ids or ()] for each in (self._old, self._new))
        base, growth = words[self._first] - old[0], new[-1] - old[-1]
        later = [word + growth for word in words[self._first + len(old) :]]
        own = {
            "input_ids": source.ids,
            "offset_mapping": source.spans,
            "word_ids": words[: self._first] + [word + base for word in new] + later,
        }
        # The other fields are the same for each token of a text.
        return _changed(
            row, lambda name, cells: cells[:start] + (own.get(name) or [cells[start]] * len(source.ids)) + cells[stop:]
        )


def find_edit(before: Batch, case: Case, checkpoint: Checkpoint, strings: list[Source]) -> Edit | None:
    """None unless one long text has changed in one place, and nothing else has."""
    if case.mode != "texts" or before.checkpoint is not checkpoint or before.refusal:
        return None
    if len(before.sources) != len(strings) or max(len(each.text) for each in strings) < HEAVY:
        return None
    changed = [number for number, source in enumerate(before.sources) if source.text != strings[number].text]
    if len(changed) != 1 or before.case.model_copy(update={"texts": case.texts}) != case:
        return None
    was, now = before.sources[changed[0]], strings[changed[0]]
    (start, stop), growth = _stretch(was.text, now.text), len(now.text) - len(was.text)
    if stop - start + max(growth, 0) > _LONGEST or not (was.spans and restarts_at_spaces(checkpoint)):
        return None
    alone = case.model_copy(update={**UNPADDED_UNCUT, "add_special_tokens": False})
    stretches = [replace(was, text=was.text[start:stop]), replace(now, text=now.text[start : stop + growth])]
    old, new = library_rows(alone, checkpoint, stretches, False)
    first = bisect_left(was.spans, start, key=itemgetter(0))
    own = slice(first, first + len(old))
    old_spans, new_spans = _moved(old.offset_mapping, start), _moved(new.offset_mapping, start)
    if not (old and new) or (old.input_ids, old_spans) != (was.ids[own], was.spans[own]):
        return None
    # Where the library loses count of erased characters, every later offset is off.
    if stop < len(was.text) and _moved(old_spans[-1:], growth) != new_spans[-1:]:
        return None
    sources = [
        replace(each, ids=kept.ids, spans=kept.spans) for each, kept in zip(strings, before.sources, strict=True)
    ]
    sources[changed[0]] = replace(
        now,
        ids=was.ids[:first] + new.input_ids + was.ids[own.stop :],
        spans=was.spans[:first] + new_spans + _moved(was.spans[own.stop :], growth),
    )
    return Edit(tuple(sources), before, changed[0], first, old, new)


def _stretch(was: str, now: str) -> Span:
    """The characters of the old text that differ, with a margin out to the end of a word on each side."""
    sizes = range(1, min(len(was), len(now)) + 1)
    head = bisect_left(sizes, True, key=lambda size: not now.startswith(was[:size]))
    tail = bisect_left(sizes[: len(sizes) - head], True, key=lambda size: not now.endswith(was[-size:]))
    opening, closing = (
        _LAST_CUT.match(was, 0, max(head - _MARGIN, 0)),
        _FIRST_CUT.search(was, len(was) - tail + _MARGIN),
    )
    return opening.end() if opening else 0, closing.start() if closing else len(was)


def _moved(spans: list[Span] | None, by: int) -> list[Span]:
    return [(start + by, end + by) for start, end in spans or ()]


def _with_more_padding(row: Row, more: int, side: str) -> Row:
    """`more` may be negative."""
    if side == "left":
        return _changed(row, lambda _, cells: cells[:1] * more + cells[max(-more, 0) :])
    return _changed(row, lambda _, cells: cells[: len(cells) + more] + cells[-1:] * more)


def _changed(row: Row, change: Callable[[str, list[Any]], list[Any]]) -> Row:
    fields: dict[str, Any] = {
        name: change(name, cells) for name in _FIELDS if (cells := getattr(row, name)) is not None
    }
    return replace(row, **fields)
