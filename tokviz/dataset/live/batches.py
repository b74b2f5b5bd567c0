"""Checking batches as a collator or the user made them, and telling which row each finding is about."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from tokviz.case.inputs import batch_rows
from tokviz.case.pasted import plain_batch
from tokviz.case.pixels import GRIDS
from tokviz.case.trainers import has_preferences, id_rows, model_fields, with_completions_joined
from tokviz.dataset.checking.checker import Checker, with_row_names
from tokviz.dataset.checking.tally import Key, Tally, key_of
from tokviz.dataset.readers.inputs import id_fields, row_inputs
from tokviz.dataset.readers.rows import DataRow, RowOrigin
from tokviz.dataset.readers.shapes import Columns
from tokviz.dataset.readers.table import Bad
from tokviz.encoding import Batch, Cells
from tokviz.findings import Fault
from tokviz.findings.coverage import coverage
from tokviz.findings.registry import Rule, inputs_of, rules_for
from tokviz.findings.running import faults_in

IDS = Columns("ids", "ids", {})
_ORIGIN = RowOrigin("the data", "row")


def unread_row(number: int) -> DataRow:
    return DataRow(number, _ORIGIN, number, ())


def id_row(number: int, item: Any) -> DataRow | None:
    """None where the item is no row of ids."""
    fields = id_fields(item) if isinstance(item, Mapping) else {"input_ids": None}
    inputs, size = row_inputs(fields, list(fields.values()), IDS)
    return None if isinstance(size, Bad) else DataRow(number, _ORIGIN, number, inputs)


def rows_of(batch: Batch, first: int) -> list[DataRow]:
    """For a batch whose rows are known only from the batch itself."""
    fields, total = batch.case.batch or {}, batch.pairs or len(batch.rows)
    columns = {name: values for name, values in fields.items() if isinstance(values, list) and len(values) >= total}
    columns.pop(GRIDS, None)  # It has an entry for each picture, not for each row.
    inputs = ([{name: values[place] for name, values in columns.items()}] for place in range(total))
    return [DataRow(number, _ORIGIN, number, each) for number, each in enumerate(inputs, first)]


def as_batch(checker: Checker, given: Any, rows: Sequence[DataRow] = ()) -> Batch:
    """`rows` are the tokenized rows that it was collated from, if those are known."""
    fields = with_completions_joined(plain_batch(given))
    total = len(batch_rows(model_fields(fields)))
    if not rows:
        return checker.made_elsewhere(fields)
    batch = checker.made_elsewhere(fields, has_preferences(rows[0].inputs[0]) and total == 2 * len(rows))
    if not is_in_step(batch, rows):
        return batch
    wholes = [ids for side in zip(*map(_ids_of, rows), strict=True) for ids in side]
    kept = (source.ids for source in batch.sources)
    cut = (n for n, (ids, whole) in enumerate(zip(kept, wholes, strict=False)) if _is_head_of(whole, ids, batch))
    assert batch.given
    return replace(batch, given=replace(batch.given, cut_rows=tuple(cut)))


def _ids_of(row: DataRow) -> list[list[int]]:
    fields = row.inputs[0]
    return id_rows(model_fields(fields)["input_ids"] if has_preferences(fields) else fields["input_ids"])


def _is_head_of(whole: list[int], ids: list[int], batch: Batch) -> bool:
    """A row that was padded beforehand loses nothing with its padding."""
    pad = batch.checkpoint.facts.pad
    return 0 < len(ids) < len(whole) and whole[: len(ids)] == ids and set(whole[len(ids) :]) != {pad and pad.id}


def is_in_step(batch: Batch, rows: Sequence[DataRow]) -> bool:
    return (batch.pairs or len(batch.rows)) == len(rows)


def measure_batch(tally: Tally, rows: Sequence[DataRow], batch: Batch) -> list[int]:
    return [tally.measure(row, batch, batch.rows[place :: len(rows)]) for place, row in enumerate(rows)]


def check_batch(
    tally: Tally, rows: Sequence[DataRow], batch: Batch, alone: Callable[[int], Batch | None] | None
) -> set[Key]:
    """`alone` collates the row in some place by itself, which shows a finding better than its whole batch does."""
    tally.count_labels(batch)
    tally.coverages |= {coverage(batch)}
    by_place: list[dict[Rule, Fault]] = [{} for _ in rows]
    found = _faults(batch)
    for rule, fault in found.items():
        places = sorted({_place(batch, rows, cells) for cells in fault.cells} or range(len(rows)))
        for place in places:
            by_place[place][rule] = fault
        if (key := key_of(rule, fault)) not in tally.batches:
            single = alone(places[0]) if alone else None
            shown, named = (single, [rows[places[0]]]) if single and _shows(single, key) else (batch, rows)
            tally.batches[key] = with_row_names(shown, named) if is_in_step(shown, named) else shown
    for row, faults in zip(rows, by_place, strict=True):
        tally.flag(0, row, faults)
    return set(map(key_of, found, found.values()))


def _faults(batch: Batch) -> dict[Rule, Fault]:
    return faults_in(batch, rules_for(inputs_of(batch), batch.case.task, in_a_set=True))


def _shows(batch: Batch, key: Key) -> bool:
    return any(key_of(*each) == key for each in _faults(batch).items())


def _place(batch: Batch, rows: Sequence[DataRow], cells: Cells) -> int:
    """Which of the rows some cells came from. A collator may have joined them all into one."""
    number, start, _ = cells
    if len(batch.rows) > 1:
        return number % len(rows)
    joined = batch.rows[0]
    *starts, total = accumulate((len(row.inputs[0].get("input_ids", ())) for row in rows), initial=0)
    starts = starts if total == len(joined.real) else joined.sample_starts
    return min(max(bisect_right(starts, start) - 1, 0), len(rows) - 1)
