"""What checking a checkpoint costs in time, and scanning many in memory."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.processes import TOKVIZ, usage
from tokviz.checkpoints import Policy, Reference
from tokviz.checkpoints.folders import is_tokenizer_file
from tokviz.checkpoints.locating import locate
from tokviz.inspection.check import load_and_inspect


def _milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def check_and_load(name: str) -> tuple[float, float]:
    """Medians of five turns each, after one turn that pays for the imports and starts the template process."""
    from transformers import AutoTokenizer

    folder = str(locate(name, None, Policy()).folder)
    works = (
        lambda: load_and_inspect(Reference(folder), Policy(), keep=False),
        lambda: AutoTokenizer.from_pretrained(folder),
    )
    _, *turns = [[_milliseconds(work) for work in works] for _ in range(6)]
    check, load = map(statistics.median, zip(*turns, strict=True))
    return check, load


def scan_megabytes(name: str, copies: int) -> float:
    """The peak resident memory of `tokviz scan` over that many copies of a tokenizer."""
    source = locate(name, None, Policy()).folder
    with tempfile.TemporaryDirectory() as root:
        for number in range(copies):
            others = lambda _, names: [each for each in names if not is_tokenizer_file(each)]  # noqa: E731
            shutil.copytree(source, Path(root, str(number)), ignore=others)
        return usage(*TOKVIZ, "scan", root, "--json").megabytes
