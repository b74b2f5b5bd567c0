"""One by one against batched tokenizing, on someone's own rows."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace

from tokviz.corpus.rows import Skipped
from tokviz.corpus.survey import Survey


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


def time_calls(survey: Survey) -> Timing:
    """The best of three turns each, on the first chunk of rows."""
    tally = replace(survey.tally, skipped=Skipped())
    _, inputs = tally.inputs(next(survey.data.chunks(tally.skipped, lambda *_: None)))
    calls = [given if isinstance(given, tuple) else (given,) for given in inputs]
    tokenizer = tally.checkpoint.copy_tokenizer()

    def best(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, number=1, repeat=3))

    one_by_one = best(lambda: [tokenizer(*texts, verbose=False) for texts in calls])
    return Timing(len(calls), one_by_one, best(lambda: tokenizer(inputs, verbose=False)))
