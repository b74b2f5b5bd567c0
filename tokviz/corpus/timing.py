"""One by one against batched tokenizing, on someone's own rows."""

import timeit
from dataclasses import dataclass, replace

from tokviz.corpus.rows import Skipped
from tokviz.corpus.survey import Survey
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
    tally = replace(survey.tally, skipped=Skipped())
    _, inputs = tally.inputs(next(survey.data.chunks(tally.skipped, lambda *_: None)))
    calls = [given if isinstance(given, tuple) else (given,) for given in inputs]
    tokenizer = tally.checkpoint.copy_tokenizer()
    ways = (lambda: [tokenizer(*texts, verbose=False) for texts in calls], lambda: tokenizer(inputs, verbose=False))
    seconds = []
    for done, way in enumerate(ways * _TURNS):
        progress("Timing the calls", done / (len(ways) * _TURNS))
        seconds.append(timeit.timeit(way, number=1))
    return Timing(len(calls), min(seconds[::2]), min(seconds[1::2]))
