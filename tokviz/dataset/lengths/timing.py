"""One by one against batched tokenizing, on someone's own rows."""

import timeit
from dataclasses import dataclass
from typing import Any

from tokviz.dataset.lengths.survey import Survey
from tokviz.dataset.readers.rows import Skipped
from tokviz.jobs import Progress

_TURNS = 3


@dataclass(frozen=True)
class Timing:
    rows: int
    one_by_one: float
    batched: float

    def __str__(self) -> str:
        return (
            f"On the first {self.rows:,} rows, a call for each took {1000 * self.one_by_one:,.0f} ms and one call for "
            f"all took {1000 * self.batched:,.0f} ms: {self.one_by_one / self.batched:.1f}× the speed."
        )


def time_calls(survey: Survey, progress: Progress) -> Timing:
    """The best of a few turns each, on the first chunk of rows."""
    tally, rows = survey.tally, next(survey.data.chunks(Skipped(), lambda *_: None))
    inputs: list[Any] = [tuple(row.inputs) if tally.kind == "pairs" else row.inputs[0] for row in rows]
    if tally.kind not in ("texts", "pairs"):
        inputs = [source.text for _, batch in tally.checker.batches(rows, Skipped()) for source in batch.sources]
    calls = [given if isinstance(given, tuple) else (given,) for given in inputs]
    tokenizer = tally.checkpoint.copy_tokenizer()
    one_by_one, batched = [], []
    for turn in range(_TURNS):
        progress("Timing the calls", turn / _TURNS)
        one_by_one.append(timeit.timeit(lambda: [tokenizer(*texts, verbose=False) for texts in calls], number=1))
        progress("Timing the calls", (turn + 0.5) / _TURNS)
        batched.append(timeit.timeit(lambda: tokenizer(inputs, verbose=False), number=1))
    return Timing(len(calls), min(one_by_one), min(batched))
