"""What a whole report costs, and what starting tokviz does."""

import statistics
import sys
import tracemalloc

from benchmarks.processes import TOKVIZ, medians_in_turn, usage
from benchmarks.texts import FULL_WIDTH, batch
from tests.support.running import BERT, library, run


def _report(rows: int) -> object:
    return run(BERT, batch(rows), **FULL_WIDTH).to_dict()


def milliseconds() -> dict[str, float]:
    """Ten small reports are timed as one, or their median would leave out the garbage collections that they cause."""
    wide = {
        "64 x 512": lambda: _report(64),
        "bare call": lambda: library(BERT)(batch(64), return_offsets_mapping=True, **FULL_WIDTH),
    }
    growing = {"32 x 512": lambda: [bool(_report(32)) for _ in range(10)], "320 x 512": lambda: _report(320)}
    times = medians_in_turn(wide, 15) | medians_in_turn(growing, 15)
    return times | {"32 x 512": times["32 x 512"] / 10}


def megabytes(rows: int) -> float:
    """The peak of what Python allocates."""
    tracemalloc.start()
    _report(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def starts() -> dict[str, float]:
    commands = {
        "tokviz --help": [*TOKVIZ, "--help"],
        "import tokviz": [sys.executable, "-c", "import tokviz"],
        "importing AutoTokenizer": [sys.executable, "-c", "from transformers import AutoTokenizer"],
    }
    turns = [[usage(*command).milliseconds for command in commands.values()] for _ in range(3)]
    return dict(zip(commands, map(statistics.median, zip(*turns, strict=True)), strict=True))


def counts(name: str) -> dict[str, float]:
    script = (
        f"from transformers import AutoTokenizer; print(len(AutoTokenizer.from_pretrained({name!r})('Hi').input_ids))"
    )
    works = {
        "encode --count": lambda: usage(*TOKVIZ, "encode", name, "Hi", "--count"),
        "AutoTokenizer script": lambda: usage(sys.executable, "-c", script),
    }
    return medians_in_turn(works, 5)
