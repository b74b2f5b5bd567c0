"""Checking every row of someone's data, and what their collator makes of them."""

import copy
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from tokviz.case import Task
from tokviz.case.inputs import batch_rows
from tokviz.case.pasted import plain_batch
from tokviz.case.trainers import model_fields
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.checker import Checker
from tokviz.dataset.checking.findings import set_findings
from tokviz.dataset.checking.report import SetReport
from tokviz.dataset.checking.stretches import WrongCutsError
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.live.sources import Source
from tokviz.dataset.live.untouched import copy_of
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.inputs import row_inputs
from tokviz.dataset.readers.objects import object_table, values_of
from tokviz.dataset.readers.rows import DataRow
from tokviz.dataset.readers.shapes import Columns, choose_columns
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, ReadOptions
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line

# Data without a length may never end.
STREAM_ROWS = 100_000
# A collator does the same to every batch, so a few show it. After that it gets only each longest row so far.
_COLLATED_ROWS = 128
_CHUNK_ROWS = 128
_OF_TRUNCATION = ("answer-truncated", "answer-missing", "nothing-to-learn", "chosen-equals-rejected", "eos-not-learned")
_IDS = Columns("ids", "ids", {})


def audit_source(source: Source, checkpoint: Checkpoint, settings: dict[str, Any], limit: int | None) -> SetReport:
    try:  # Data without a length may not be there to read again.
        return _audit(source, checkpoint, settings, limit, may_cut=isinstance(source.data, Sized))
    except WrongCutsError:
        return _audit(source, checkpoint, settings, limit, may_cut=False)


def _audit(
    source: Source, checkpoint: Checkpoint, settings: dict[str, Any], limit: int | None, may_cut: bool
) -> SetReport:
    settings = {key: value for own in (source.settings, settings) for key, value in own.items() if value is not None}
    max_length = settings.pop("max_length", None)
    limit = limit or (None if isinstance(source.data, Sized) else STREAM_ROWS)
    items = source.items()
    head = list(islice(items, 1))
    if not head:
        raise TokvizError("The data has no rows: pass a set that has some. An iterator can be read only once.")
    if not _holds_batches(source, head[0]):
        head += islice(items, min(HEAD_ROWS, limit or HEAD_ROWS) - 1)
    auditing = _Auditing(source, Checker(checkpoint, _IDS, settings, may_cut), head)
    items = chain(head, items)
    while limit is None or auditing.read < limit:
        if not (chunk := list(islice(items, min(auditing.step, limit - auditing.read if limit else auditing.step)))):
            break
        auditing.take(chunk)
    tally = auditing.tally
    if not tally.sizes.counts:
        row, reason = tally.skipped.first[0]
        raise TokvizError(f"No row can be checked: row {row.number:,}, for one, {reason.rstrip('.')}.")
    is_whole = limit is None or auditing.read < limit or (isinstance(source.data, Sized) and not list(islice(items, 1)))
    return SetReport(tally, set_findings(tally, max_length), max_length, is_whole, auditing.collated)


class _Auditing:
    def __init__(self, source: Source, checker: Checker, head: list[Any]) -> None:
        self.source, self.collator = source, copy_of(source.collator)
        self.read = self.collated = self.longest = 0
        self.task: Task | None = None
        # What a collator's own max_length does is counted from the lengths of all rows.
        self.foreseen = _OF_TRUNCATION if source.settings.get("max_length") else ()
        self.holds_batches = _holds_batches(source, head[0])
        fields = plain_batch(head[0]) if isinstance(head[0], Mapping) or not self.collator else {}
        ids = fields.get("input_ids", fields.get("chosen_ids"))
        self.holds_ids = isinstance(ids, list) and set(map(type, ids)) <= {int}
        is_raw = not (self.holds_ids or self.holds_batches or self.collator)
        rows = head if is_raw else [{"input_ids": []}]
        self.table = object_table(
            DataFile("the data", b""), lambda _: enumerate(rows, 1), "row", ReadOptions(shape="plain")
        )
        self.tally = Tally(replace(checker, columns=choose_columns(self.table, ReadOptions())) if is_raw else checker)
        size = source.batch_size if self.collator else 1
        self.step = 1 if self.holds_batches else max(_CHUNK_ROWS // size, 1) * size

    def take(self, items: list[Any]) -> None:
        if self.holds_batches:
            self._take_batch(items[0])
        elif self.collator and not self.holds_ids:
            for start in range(0, len(items), self.source.batch_size):
                own, before = items[start : start + self.source.batch_size], self.read
                self._take_batch(self._collate(own, before + 1))
                self.read = before + len(own)  # The collator may have joined them into one row.
            self.collated = self.read
        elif self.collator:
            self._take_with_collator(items)
        else:
            rows = list(filter(None, map(self._row, items)))
            for _ in self.tally.count([rows] if rows else []):
                pass

    def _row(self, item: Any) -> DataRow | None:
        self.read += 1
        columns = self.tally.checker.columns
        fields = (
            plain_batch(item)
            if columns is _IDS
            else dict(zip(columns.by_key, values_of(item, columns.names), strict=True))
        )
        inputs, size = row_inputs(fields, list(fields.values()), columns)
        row = DataRow(self.read, self.table, self.read, inputs)
        if isinstance(size, Bad):
            self.tally.skipped.add(row, size)
            return None
        return row

    def _made(self, given: Any) -> Batch:
        fields = plain_batch(given)
        batch_rows(model_fields(fields))
        return self.tally.checker.made_elsewhere(fields)

    def _take_batch(self, given: Any) -> None:
        batch = self._made(given)
        fields, total = batch.case.batch or {}, batch.pairs or len(batch.rows)
        columns = {name: own for name, own in fields.items() if isinstance(own, list) and len(own) >= total}
        inputs = ([{name: own[place] for name, own in columns.items()}] for place in range(total))
        rows = [DataRow(number, self.table, number, own) for number, own in enumerate(inputs, self.read + 1)]
        self.read += total
        self.tally.measure(rows, batch)
        self.tally.note(rows, batch, self.tally.findings_in(rows, batch), is_collated=True)

    def _collate(self, items: Sequence[Any], first: int) -> Any:
        wanted = self.source.columns
        given = [
            {key: item[key] for key in item if key in wanted} if wanted and isinstance(item, Mapping) else item
            for item in items
        ]
        try:
            return self.collator(copy.deepcopy(given))
        except Exception as error:  # It is the user's own code.
            raise TokvizError(
                f"The collator raises on the batch from row {first:,} on ({first_line(error)}): mend it."
            ) from error

    def _take_with_collator(self, items: list[Any]) -> None:
        tally, known = self.tally, set[tuple[str, int]]()
        item_of = dict(enumerate(items, self.read + 1))
        rows = list(filter(None, map(self._row, items)))
        batches = list(tally.checker.batches(rows, tally.skipped))
        for own, batch in batches:
            tally.measure(own, batch, counts_labels=False)
        made = list(self._collated(rows, item_of))
        is_all_collated = sum(len(own) for own, _ in made) == len(rows)
        for own, batch in batches:
            # Without labels of their own, rows are for whatever the collator's labels are for.
            self.task = next((each.case.task for _, each in made), self.task)
            batch = replace(batch, case=batch.case.model_copy(update={"task": batch.case.task or self.task}))
            found = tally.findings_in(own, batch)
            known |= {(finding.code, own[number].number) for finding, numbers in found for number in numbers}
            tally.note(own, batch, found)
            if not is_all_collated:
                tally.count_labels(batch)
        for own, batch in made:
            found = [
                (finding, {n for n in numbers if (finding.code, own[n].number) not in known})
                for finding, numbers in tally.findings_in(own, batch)
            ]
            tally.note(
                own, batch, [each for each in found if each[1] and each[0].code not in self.foreseen], is_collated=True
            )
            if is_all_collated:
                tally.count_labels(batch)

    def _collated(self, rows: list[DataRow], item_of: dict[int, Any]) -> Iterator[tuple[list[DataRow], Batch]]:
        """Once the collator has shown a fault, it gets every row, so that the count is true."""
        for start in range(0, len(rows), self.source.batch_size):
            own = rows[start : start + self.source.batch_size]
            longest = max(sum(len(each) for each in row.inputs[0].values() if isinstance(each, list)) for row in own)
            if self.collated < _COLLATED_ROWS or self.tally.collated or longest > self.longest:
                self.collated += len(own)
                yield own, self._made(self._collate([item_of[row.number] for row in own], own[0].number))
            self.longest = max(self.longest, longest)


def _holds_batches(source: Source, first: Any) -> bool:
    fields = {} if source.collator else plain_batch(first)
    ids = fields.get("input_ids") or fields.get("chosen_ids") or fields.get("labels")
    return isinstance(ids, list) and any(isinstance(each, list) for each in ids)
