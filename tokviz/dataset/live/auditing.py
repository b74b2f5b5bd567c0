"""Checking every row of someone's data, and what their collator and their trainer make of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tokviz.case.pasted import plain_batch
from tokviz.case.pictures import MEDIA_COLUMNS
from tokviz.checkpoints import Checkpoint, Policy
from tokviz.checkpoints.facts.model import live_model
from tokviz.dataset.checking.checker import Checker, as_read_by
from tokviz.dataset.checking.counts import Flagged
from tokviz.dataset.checking.doubts import pictures_not_read, reading_doubts
from tokviz.dataset.checking.findings import SetFinding, counted, in_order, set_findings
from tokviz.dataset.checking.report import SetReport
from tokviz.dataset.checking.rows import check_chunks
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.live import failures
from tokviz.dataset.live.batches import IDS, as_batch, check_batch, measure_batch, rows_of, unread_row
from tokviz.dataset.live.collating import Collating
from tokviz.dataset.live.harms import dropped_rows
from tokviz.dataset.live.sources import Gap, Source
from tokviz.dataset.live.trainers import pad_id_set_by, sources_of
from tokviz.dataset.live.verdicts import as_the_trainer_fares, no_room_to_complete
from tokviz.dataset.live.weights import Weights, weigh
from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import values_of
from tokviz.dataset.readers.data import columns_left_out, open_data, unread_pictures
from tokviz.dataset.readers.files import LeftOut
from tokviz.dataset.readers.folders import find_files
from tokviz.dataset.readers.inputs import id_fields, row_inputs
from tokviz.dataset.readers.media import few_at_once
from tokviz.dataset.readers.rows import DataRow, in_chunks
from tokviz.dataset.readers.shapes import Columns, choose_columns, with_media_columns
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, ReadOptions
from tokviz.errors import TokvizError
from tokviz.findings import Finding

# Data without a length may never end.
STREAM_ROWS = 100_000
_NO_WEIGHTS = Weights()


def audit_trainer(
    trainer: Any, checkpoint: Checkpoint, tokenizer: Any, settings: dict[str, Any], limit: int | None
) -> SetReport:
    if checkpoint.model and (pad_id := pad_id_set_by(trainer)) is not None:
        checkpoint = replace(checkpoint, model=replace(checkpoint.model, pad_id=pad_id))
    weights = weigh(live_model(trainer.model), checkpoint)
    first, *others = (
        audit_source(each, checkpoint, tokenizer, settings, limit, weights) for each in sources_of(trainer)
    )
    mismatch = [SetFinding(replace(weights.mismatch, count=first.rows_read), ())] if weights.mismatch else []
    gaps = () if weights.is_compared else (("the model's own vocabulary", "its tokenizer's files were not found"),)
    return replace(first, found=in_order([*first.found, *mismatch]), gaps=(*first.gaps, *gaps), others=tuple(others))


def audit_source(
    source: Source,
    checkpoint: Checkpoint,
    tokenizer: Any,
    settings: dict[str, Any],
    limit: int | None,
    weights: Weights = _NO_WEIGHTS,
) -> SetReport:
    settings = {key: value for each in (source.settings, settings) for key, value in each.items() if value is not None}
    max_length = settings.pop("max_length", None)
    limit = limit or (None if isinstance(source.data, Sized) else STREAM_ROWS)
    auditing = _Auditing(source, Tally(checker=Checker(checkpoint, IDS, settings)))
    items = auditing.items()
    if source.collator:
        auditing.take_through_collator(islice(items, limit), weights, tokenizer)
    else:
        auditing.take(items, limit)
    tally = auditing.tally
    is_whole = limit is None or auditing.read < limit or (isinstance(source.data, Sized) and not list(islice(items, 1)))
    found = [*set_findings(tally, max_length), *auditing.found]
    gaps = [*source.gaps, *auditing.gaps]
    if source.trainer:
        dropped, gap = dropped_rows(source)
        gaps += [gap] if gap else []
        is_empty = source.is_trained_on and source.data is not None and not (auditing.read or found)
        whole = [dropped, failures.no_rows() if is_empty else None]
        found += [SetFinding(replace(each, count=tally.total), ()) for each in whole if each]
        found = as_the_trainer_fares([*found, *no_room_to_complete(tally)], source, checkpoint, auditing.acquitted)
        gaps += [("rows", "reading this stream would use it up")] if source.data is None else []
    elif not (tally.sizes.counts or auditing.found):
        raise TokvizError(_why_nothing_is_checked(source, tally, gaps))
    cut_at, distinct = max_length or source.cuts_at, tuple(dict.fromkeys(gaps))
    return SetReport(
        tally, in_order(found), cut_at, is_whole, auditing.collated, source.name, distinct, (), auditing.left_out
    )


def audit_files(path: Path, checkpoint: Checkpoint, settings: dict[str, Any], limit: int | None) -> SetReport:
    settings = {key: value for key, value in settings.items() if value is not None}
    max_length = settings.pop("max_length", None)
    data = as_read_by(checkpoint, open_data(find_files(str(path), Policy()), ReadOptions()))
    tally = Tally(checker=Checker(checkpoint, data.columns, settings))
    rows = chain.from_iterable(data.chunks(tally.skipped, lambda *_: None))
    for _ in check_chunks(tally, in_chunks((row, len(str(row.inputs))) for row in islice(rows, limit))):
        pass
    if not tally.sizes.counts:
        raise TokvizError(_why_nothing_is_checked(Source(data.files), tally, ()))
    found = set_findings(tally, max_length, reading_doubts(data))
    return SetReport(tally, found, max_length, next(rows, None) is None, left_out=data.left_out)


def _why_nothing_is_checked(source: Source, tally: Tally, gaps: Sequence[Gap]) -> str:
    if source.data is None:
        return "Reading this loader's stream would use it up: pass a list of its first batches."
    if tally.skipped.first:
        row, reason = tally.skipped.first[0]
        return f"No row can be checked: row {row.number:,}, for one, {reason.rstrip('.')}."
    if gaps:
        return f"{gaps[0][1]}."
    return "The data has no rows: pass a set that has some. An iterator can be read only once."


class _Auditing:
    def __init__(self, source: Source, tally: Tally) -> None:
        self.source, self.tally = source, tally
        self.read = self.collated = 0
        self.found: list[SetFinding] = []
        self.gaps: list[Gap] = []
        self.acquitted: set[str] = set()
        self.left_out: list[LeftOut] = []

    def items(self) -> Iterator[Any]:
        """For a trainer, a row that cannot be read is a finding, and the last one."""
        source, number = self.source, 0
        try:
            if name := _removed_before_its_transform(source):
                self._add(failures.column_removed(name), 1)
            for number, item in enumerate(source.items(), 1):  # noqa: B007
                yield item
        except Exception as error:  # It is the user's own code.
            if source.trainer is None:
                raise
            self._add(failures.step_raises(f"Reading row {number + 1:,}", error), number + 1)
            self.gaps.append((f"rows after row {number:,}", "reading the next one raises"))

    def take(self, items: Iterator[Any], limit: int | None) -> None:
        """Rows or batches that no collator follows."""
        head = list(islice(items, 1))
        if not head:
            return
        if _holds_batches(head[0]) and not self.source.text_column:
            self._take_batches(chain(head, items), limit)
            return
        head = next(few_at_once(chain(head, items), min(HEAD_ROWS, limit or HEAD_ROWS)))
        try:
            self.tally.checker = self._checker_for(head, limit)
        except TokvizError as error:
            if self.source.trainer is None:
                raise
            self._add(failures.step_raises("Tokenizing row 1", error), 1)
            return
        rows, census = islice(chain(head, items), limit), Census("The data")
        is_guessed = self.tally.checker.columns is not IDS and not self.source.text_column
        for _ in check_chunks(self.tally, in_chunks(self._rows(_counted(rows, census) if is_guessed else rows))):
            pass
        columns = self.tally.checker.columns
        self.left_out = columns_left_out(census, columns)
        if self.tally.checkpoint.takes_pictures and (unread := pictures_not_read(unread_pictures(census, columns))):
            self.found.append(SetFinding(replace(unread, count=self.read), ()))

    def take_through_collator(self, items: Iterator[Any], weights: Weights, tokenizer: Any) -> None:
        source = self.source
        collating = Collating(source, self.tally, weights, tokenizer)
        # Whatever call tokenized the rows may have left its settings on the backend.
        left = getattr(getattr(tokenizer, "backend_tokenizer", None), "truncation", None) or {}
        args = getattr(source.trainer, "args", None)
        lengths = [
            left.get("max_length"),
            None if getattr(args, "packing", None) else getattr(args, "max_length", None),
        ]
        while group := list(enumerate(islice(items, source.batch_size), self.read + 1)):
            self.read += len(group)
            collating.take(group)
        if self.read:
            collating.finish()
        self.found += [SetFinding(each, ()) for each in collating.findings(self.read)]
        if cut := collating.cuts.finding(self.tally.checkpoint, lengths):
            finding, total, numbers = cut
            rows = Flagged(total) + Flagged(0, tuple((0, unread_row(each)) for each in numbers))
            self.found.append(SetFinding(counted(finding, rows, self.read), ()))
        self.collated, self.acquitted = collating.collated, collating.acquitted
        self.gaps += collating.gaps

    def _add(self, finding: Finding, number: int) -> None:
        self.found.append(SetFinding(replace(finding, count=1, examples=(number - 1,)), ()))

    def _checker_for(self, head: list[Any], limit: int | None) -> Checker:
        checker, name = self.tally.checker, self.source.text_column
        if name is None:
            # A stream can be read only once, so a column that its head lacks is named as left out.
            data = self.source.data
            rows = (
                islice(self.source.items(), limit) if isinstance(data, Sized) and hasattr(data, "__getitem__") else head
            )
            return (
                checker
                if _holds_ids(head[0])
                else replace(checker, columns=_columns_of(rows, None, checker.checkpoint))
            )
        if name not in head[0]:
            raise TokvizError(f"The rows have no column named “{name}”: rename the one that holds it.")
        read = [{name: each.get(name)} | {key: each[key] for key in MEDIA_COLUMNS if key in each} for each in head]
        columns = replace(_columns_of(read, name, checker.checkpoint), has_answers=False)
        settings, bos = dict(checker.settings), checker.checkpoint.facts.bos
        if columns.kind == "chats":
            settings["add_generation_prompt"] = True
        else:
            settings = {key: settings[key] for key in settings if not key.startswith("chat_template")}
            # TRL adds no BOS to prompts of which the first has one.
            if settings.get("task") == "generate" and bos and str(head[0][name]).startswith(bos.token):
                settings["add_special_tokens"] = False
        return replace(checker, columns=columns, settings=settings)

    def _take_batches(self, batches: Iterable[Any], limit: int | None) -> None:
        for given in batches:
            batch = as_batch(self.tally.checker, given)
            rows = rows_of(batch, self.read + 1)
            measure_batch(self.tally, rows, batch)
            check_batch(self.tally, rows, batch, None)
            self.read += len(rows)
            if limit and self.read >= limit:
                break

    def _rows(self, items: Iterable[Any]) -> Iterator[tuple[DataRow, int]]:
        """Each good row with its size in characters."""
        columns = self.tally.checker.columns
        for item in items:
            self.read += 1
            if columns is IDS:
                fields = id_fields(item)
            else:
                fields = dict(zip(columns.by_key, values_of(item, columns.names), strict=True))
            inputs, size = row_inputs(fields, list(fields.values()), columns, Path())
            row = unread_row(self.read)._replace(inputs=inputs)
            if isinstance(size, Bad):
                self.tally.skipped.add(row, size)
            else:
                yield row, size


def _removed_before_its_transform(source: Source) -> str | None:
    """A trainer removes the columns of a `datasets.Dataset` before `set_transform` can read them."""
    data: Any = source.data
    if not (source.columns and source.collator and getattr(data, "format", {}).get("type") == "custom" and len(data)):
        return None
    whole = data[0].keys() & source.columns
    for name in (name for name in data.column_names if name not in source.columns):
        with suppress(Exception):  # It is the user's own code.
            if whole <= data.remove_columns(name)[0].keys():
                continue
        return str(name)
    return None


def _columns_of(items: Iterable[Any], column: str | None, checkpoint: Checkpoint) -> Columns:
    census = Census("The data")
    for _ in _counted(iter(items), census):
        pass
    if not census.columns:
        raise TokvizError("The data holds no rows: give a list of objects or of strings.")
    columns = choose_columns(census, reading := ReadOptions(column=column))
    return with_media_columns(columns, census, reading) if checkpoint.takes_pictures else columns


def _counted(items: Iterator[Any], census: Census) -> Iterator[Any]:
    for some in few_at_once(items, HEAD_ROWS):
        census.take(some)
        yield from some


def _holds_ids(first: Any) -> bool:
    fields = id_fields(first)
    ids = fields.get("input_ids", fields.get("chosen_ids"))
    return isinstance(ids, list) and set(map(type, ids)) <= {int}


def _holds_batches(first: Any) -> bool:
    fields: Mapping[str, Any] = plain_batch(first)
    ids = next(filter(None, map(fields.get, ("input_ids", "chosen_ids", "completion_ids", "labels"))), None)
    return isinstance(ids, list) and any(isinstance(each, list) for each in ids)
