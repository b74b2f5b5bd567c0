"""What checking a checkpoint costs in time, and scanning many in memory."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.processes import TOKVIZ, medians_in_turn, usage
from tokviz.checkpoints import Policy, Reference
from tokviz.checkpoints.files import is_tokenizer_file
from tokviz.checkpoints.loading.locating import locate
from tokviz.checks.inspection import load_and_inspect


def check_and_load(name: str) -> tuple[float, float]:
    from transformers import AutoTokenizer

    folder = str(locate(name, None, Policy()).folder)
    works = {
        "check": lambda: load_and_inspect(Reference(folder), Policy(), keep=False),
        "load": lambda: AutoTokenizer.from_pretrained(folder),
    }
    times = medians_in_turn(works, 5)
    return times["check"], times["load"]


def scan_megabytes(name: str, copies: int) -> float:
    """The peak resident memory of `tokviz scan` over that many copies of a tokenizer."""
    source = locate(name, None, Policy()).folder
    with tempfile.TemporaryDirectory() as root:
        for number in range(copies):
            others = lambda _, names: [each for each in names if not is_tokenizer_file(each)]  # noqa: E731
            shutil.copytree(source, Path(root, str(number)), ignore=others)
        return usage(*TOKVIZ, "scan", root, "--json").megabytes
