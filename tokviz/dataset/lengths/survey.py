"""A survey of some data: its lengths, the rows worth a look, and the `max_length` that they call for."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.checker import Checker, as_read_by
from tokviz.dataset.checking.cores import start_helpers
from tokviz.dataset.checking.doubts import reading_doubts
from tokviz.dataset.checking.findings import SetFinding, set_findings
from tokviz.dataset.checking.rows import check_chunks
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.lengths.costs import Costs, Lengths, costs
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.rows import DataRow, Skipped, draw
from tokviz.encoding.plan import round_up
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.wording import count, percent, quote

PERCENTS = (50, 90, 95, 99)
BATCH_SIZE = 32
_SHOW_SECONDS = 0.4
_BYTES_WORTH_HELPERS = 3_000_000


def start_helpers_if_large(files: Sequence[DataFile]) -> None:
    """They then import transformers while this process reads, in place of after it."""
    if sum(file.size for file in files if not file.left_out) > _BYTES_WORTH_HELPERS:
        start_helpers()


@dataclass(frozen=True, eq=False)
class Survey:
    data: Data
    tally: Tally
    lengths: Lengths
    # How many rows the measured ones were drawn from, if they are a sample.
    drawn_from: int | None
    seconds: float

    @property
    def skipped(self) -> list[tuple[DataRow, str]]:
        return self.tally.skipped.first

    @property
    def can_recommend(self) -> bool:
        """Rows of unknown length must be among the 1% that a recommendation may cut."""
        return 100 * self.tally.uncounted.counts.total() <= self.lengths.rows and not self.data.unread_pictures

    @cached_property
    def _known(self) -> Lengths:
        """Without the rows that have an uncounted part."""
        return Lengths(self.tally.sizes.counts - self.tally.uncounted.counts) if self.can_recommend else self.lengths

    def recommended(self, multiple: int | None) -> int:
        """A length that covers 99% of the rows, or all where that takes little more, and that the model takes."""
        step, limit = multiple or 8, self.tally.checkpoint.limit
        most, longest = self._known.percentile(99), self._known.longest
        # A cut picture does not shorten its row, but makes the model raise.
        whole = max(self.tally.picture_ends.counts, default=0)
        wanted = round_up(max(longest if longest <= 1.25 * most else most, whole, self.tally.specials + 1), step)
        return min(wanted, limit // step * step or limit) if limit else wanted

    def costs(self, max_length: int | None, batch_size: int, multiple: int | None) -> Costs:
        """At `max_length`, or at the recommended one."""
        if max_length is not None and max_length <= self.tally.specials:
            raise TokvizError(
                f"max_length {max_length} leaves no room for text: with {count(self.tally.specials, 'special token')} "
                f"it must be at least {self.tally.specials + 1}."
            )
        found = costs(self.lengths, max_length or self.recommended(multiple), batch_size, multiple)
        return replace(found, is_meant=bool(max_length) or self.can_recommend)

    def recommendation(self, batch_size: int, multiple: int | None) -> str:
        unknown = self.tally.uncounted.counts.total()
        with_parts = f"{count(unknown, 'row')} {'has' if unknown == 1 else 'have'} a part that is not counted"
        if not self.can_recommend:
            why = "the rows' pictures are not counted" if self.data.unread_pictures else with_parts
            return f"No max_length is recommended: {why}, so the real lengths are greater."
        best = costs(self._known, self.recommended(multiple), batch_size, multiple)
        limit = self.tally.checkpoint.limit
        is_capped = limit is not None and self._known.percentile(99) > limit
        cuts = f"cuts {count(best.rows_cut, 'row')} ({percent(best.rows_cut / self._known.rows)})"
        outcome = cuts if best.rows_cut else "cuts nothing"
        if is_capped:
            outcome = f"is all that the model takes and {cuts}, so consider windows"
        padding = f"pad each batch to its longest row ({percent(best.longest)} padding"
        if best.longest - best.grouped > 0.1:
            padding += f", or {percent(best.grouped)} in batches grouped by length"
        aside = f" {with_parts}, and had no say in this." if unknown else ""
        return f"Truncate at max_length={best.max_length}, which {outcome}, and {padding}).{aside}"

    def place(self, row: DataRow) -> str:
        """Where a row stands in its file: "line 12", or "b.csv, line 12" among several."""
        place = f"{row.origin.unit} {row.line:,}"
        return f"{row.origin.file}, {place}" if len(self.data.parts) > 1 else place

    def findings(self, max_length: int | None) -> list[SetFinding]:
        return set_findings(self.tally, max_length, reading_doubts(self.data))


def survey(
    data: Data,
    checkpoint: Checkpoint,
    settings: dict[str, Any],
    progress: Progress,
    sample: int | None = None,
    show: Callable[[Survey], None] | None = None,
) -> Survey:
    """Measure and check every row, or `sample` rows drawn from all. `show` gets the figures so far, now and then."""
    start = shown_at = time.perf_counter()
    data = as_read_by(checkpoint, data)
    tally = Tally(checker=Checker(checkpoint, data.columns, settings))

    def read() -> Iterator[list[DataRow]]:
        for chunk in data.chunks(tally.skipped, progress):
            if sample:
                progress(f"Drawing from {chunk[-1].number:,} rows", chunk[-1].number / data.rows)
            yield chunk

    rows, total = draw(read(), sample) if sample else (read(), 0)
    for done in check_chunks(tally, rows):
        rate = done / (time.perf_counter() - start)
        progress(
            f"{done:,} rows, {rate:,.0f} a second",
            done / min(sample, total) if sample else min(tally.total / data.rows, 1),
        )
        if show and time.perf_counter() - shown_at > _SHOW_SECONDS:
            shown_at = time.perf_counter()
            show(Survey(data, tally.snapshot(), Lengths(tally.sizes.counts), None, shown_at - start))
    if not tally.sizes.counts:
        raise no_rows(data, tally.skipped)
    drawn_from = total if sample and total > sample else None
    return Survey(data, tally, Lengths(tally.sizes.counts), drawn_from, time.perf_counter() - start)


def no_rows(data: Data, skipped: Skipped) -> TokvizError:
    name = quote(data.table.file.name)
    if not skipped.first:
        return TokvizError(f"{name} has a header and no rows: add some, or set the header line to 0.")
    row, reason = skipped.first[0]
    return TokvizError(
        f"No row of {name} can be measured: {row.origin.unit} {row.line:,}, for one, {reason.rstrip('.')}. "
        + (
            "Mend the template."
            if skipped.refused == skipped.total
            else "Check the shape, the column, the separator and the encoding."
        )
    )
