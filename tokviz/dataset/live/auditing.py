"""Checking every row of someone's data, and what their collator makes of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import Any

from tokviz.case.pasted import plain_batch
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.checker import Checker
from tokviz.dataset.checking.findings import set_findings
from tokviz.dataset.checking.report import SetReport
from tokviz.dataset.checking.rows import check_chunks
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.live.batches import as_batch, check_batch, is_in_step, measure_batch
from tokviz.dataset.live.sources import Source
from tokviz.dataset.live.untouched import copy_of, copy_of_row
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.inputs import row_inputs
from tokviz.dataset.readers.objects import object_table, values_of
from tokviz.dataset.readers.rows import DataRow, RowOrigin, in_chunks
from tokviz.dataset.readers.shapes import Columns, choose_columns
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, ReadOptions
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line

# Data without a length may never end.
STREAM_ROWS = 100_000
_IDS = Columns("ids", "ids", {})
_ORIGIN = RowOrigin("the data", "row")


def audit_source(source: Source, checkpoint: Checkpoint, settings: dict[str, Any], limit: int | None) -> SetReport:
    settings = {key: value for each in (source.settings, settings) for key, value in each.items() if value is not None}
    max_length = settings.pop("max_length", None)
    limit = limit or (None if isinstance(source.data, Sized) else STREAM_ROWS)
    items = source.items()
    head = list(islice(items, 1))
    if not head:
        raise TokvizError("The data has no rows: pass a set that has some. An iterator can be read only once.")
    if holds_batches := _holds_batches(source, head[0]):
        columns = _IDS
    else:
        head += islice(items, min(HEAD_ROWS, limit or HEAD_ROWS) - 1)
        columns = _IDS if source.collator or _holds_ids(head[0]) else _columns_of(head)
    auditing = _Auditing(source, Tally(checker=Checker(checkpoint, columns, settings)))
    items = chain(head, items)
    if holds_batches:
        auditing.take_batches(items, limit)
    elif source.collator:
        auditing.take_through_collator(islice(items, limit), isinstance(head[0], Mapping) and _holds_ids(head[0]))
    else:
        auditing.take_rows(islice(items, limit))
    tally = auditing.tally
    if not tally.sizes.counts:
        row, reason = tally.skipped.first[0]
        raise TokvizError(f"No row can be checked: row {row.number:,}, for one, {reason.rstrip('.')}.")
    is_whole = limit is None or auditing.read < limit or (isinstance(source.data, Sized) and not list(islice(items, 1)))
    return SetReport(tally, set_findings(tally, max_length), max_length or source.cuts_at, is_whole, auditing.collated)


class _Auditing:
    def __init__(self, source: Source, tally: Tally) -> None:
        self.source, self.tally = source, tally
        self.collator = copy_of(source.collator)
        self.read = self.collated = 0

    def take_rows(self, items: Iterable[Any]) -> None:
        for _ in check_chunks(self.tally, in_chunks((row, size) for _, row, size in self._rows(items))):
            pass

    def take_batches(self, batches: Iterable[Any], limit: int | None) -> None:
        for given in batches:
            self.read += self._take_batch(as_batch(self.tally.checker, given))
            if limit and self.read >= limit:
                break

    def take_through_collator(self, items: Iterator[Any], hold_ids: bool) -> None:
        size = self.source.batch_size
        if hold_ids:
            rows = self._rows(items)
            while group := list(islice(rows, size)):
                self._take_collated([item for item, _, _ in group], [row for _, row, _ in group])
            return
        while some := list(islice(items, size)):
            self._take_batch(as_batch(self.tally.checker, self._collate(some, self.read + 1)))
            self.collated = self.read = self.read + len(some)

    def _rows(self, items: Iterable[Any]) -> Iterator[tuple[Any, DataRow, int]]:
        """Each good item with its row and its size in characters."""
        columns = self.tally.checker.columns
        for item in items:
            self.read += 1
            if columns is _IDS:
                fields = plain_batch(item)
            else:
                fields = dict(zip(columns.by_key, values_of(item, columns.names), strict=True))
            inputs, size = row_inputs(fields, list(fields.values()), columns)
            row = DataRow(self.read, _ORIGIN, self.read, inputs)
            if isinstance(size, Bad):
                self.tally.skipped.add(row, size)
            else:
                yield item, row, size

    def _take_batch(self, batch: Batch) -> int:
        """For a batch whose rows are known only from the batch itself. It gives their number."""
        fields, total = batch.case.batch or {}, batch.pairs or len(batch.rows)
        columns = {name: values for name, values in fields.items() if isinstance(values, list) and len(values) >= total}
        inputs = ([{name: values[place] for name, values in columns.items()}] for place in range(total))
        rows = [DataRow(number, _ORIGIN, number, each) for number, each in enumerate(inputs, self.read + 1)]
        measure_batch(self.tally, rows, batch)
        check_batch(self.tally, rows, batch, None)
        return total

    def _take_collated(self, items: list[Any], rows: list[DataRow]) -> None:
        tally = self.tally

        def collated(places: slice) -> Batch:
            return as_batch(tally.checker, self._collate(items[places], rows[places][0].number), rows[places])

        batch = collated(slice(None))
        assert batch.given
        if is_in_step(batch, rows) and not batch.given.cut_rows:
            measure_batch(tally, rows, batch)
        else:  # The batch does not show how long each row is.
            for (row,), uncollated in tally.checker.batches(rows, tally.skipped):
                tally.measure(row, uncollated, uncollated.rows, batch.width)
        check_batch(tally, rows, batch, lambda place: collated(slice(place, place + 1)))
        self.collated += len(rows)

    def _collate(self, items: Sequence[Any], first: int) -> Any:
        wanted = self.source.columns
        given = [
            {key: item[key] for key in item if key in wanted} if wanted and isinstance(item, Mapping) else item
            for item in items
        ]
        try:
            return self.collator(list(map(copy_of_row, given)))
        except Exception as error:  # It is the user's own code.
            raise TokvizError(
                f"The collator raises on the batch from row {first:,} on ({first_line(error)}): mend it."
            ) from error


def _columns_of(head: list[Any]) -> Columns:
    table = object_table(DataFile("the data", b""), lambda _: enumerate(head, 1), "row", ReadOptions(shape="plain"))
    return choose_columns(table, ReadOptions())


def _holds_ids(first: Any) -> bool:
    fields = plain_batch(first)
    ids = fields.get("input_ids", fields.get("chosen_ids"))
    return isinstance(ids, list) and set(map(type, ids)) <= {int}


def _holds_batches(source: Source, first: Any) -> bool:
    fields = {} if source.collator else plain_batch(first)
    ids = fields.get("input_ids") or fields.get("chosen_ids") or fields.get("labels")
    return isinstance(ids, list) and any(isinstance(each, list) for each in ids)
