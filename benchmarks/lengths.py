"""`tokviz lengths` against the scripts that someone would write instead."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

from benchmarks.processes import TOKVIZ, Usage, usage
from benchmarks.texts import varied_sentences
from tokviz.checkpoints import Policy
from tokviz.checkpoints.loading.locating import locate

# The least that could be done: no transformers, no statistics, and chunks, which are quicker than one call.
_BARE = """
import sys, itertools, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
with open(sys.argv[2], encoding="utf-8") as lines:
    while chunk := [line.rstrip("\\n") for line in itertools.islice(lines, 2000)]:
        tokenizer.encode_batch_fast(chunk)
"""
_ON_ONE_CORE = """
import os, sys, psutil
psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
os.execv(sys.argv[1], sys.argv[1:])
"""
_MAP_CHATS = """
import os, sys, tempfile, datasets, transformers
datasets.disable_progress_bars()
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
with tempfile.TemporaryDirectory() as cache:
    count = lambda row: {"length": len(tokenizer.apply_chat_template(row["messages"], return_dict=True)["input_ids"])}
    datasets.Dataset.from_json(sys.argv[2], cache_dir=cache).map(count, num_proc=os.cpu_count())
"""


def of_chats(name: str) -> dict[str, Usage]:
    """Whole processes, on chats of two exchanges."""
    folder, sentences = locate(name, None, Policy()).folder, varied_sentences()
    roles = ("user", "assistant") * 2
    chats = (json.dumps({"messages": [{"role": role, "content": next(sentences)} for role in roles]}) for _ in count())
    with _files(chats, 20_000, ".jsonl") as (large, small):
        command = (*TOKVIZ, "lengths", folder)
        commands = {
            "lengths": (*command, large),
            "datasets.map": (sys.executable, "-c", _MAP_CHATS, folder, large),
            "on one core": (sys.executable, "-c", _ON_ONE_CORE, *command, large),
        }
        return {**_in_turn(commands), "a quarter of the rows": usage(*command, small)}


def of_texts(name: str, rows: Iterable[str]) -> dict[str, Usage]:
    folder = locate(name, None, Policy()).folder
    with _files(rows, 400_000, ".txt") as (large, small):
        command = (*TOKVIZ, "lengths", folder)
        commands = {"lengths": (*command, large), "bare script": (sys.executable, "-c", _BARE, folder, large)}
        return {**_in_turn(commands), "a quarter of the rows": usage(*command, small)}


@contextmanager
def _files(rows: Iterable[str], total: int, suffix: str) -> Iterator[tuple[Path, Path]]:
    """One with that many rows, and one with the first quarter of them."""
    lines = [f"{row}\n" for row in islice(rows, total)]
    with tempfile.TemporaryDirectory() as root:
        large, small = Path(root, f"large{suffix}"), Path(root, f"small{suffix}")
        large.write_text("".join(lines), encoding="utf-8")
        small.write_text("".join(lines[: total // 4]), encoding="utf-8")
        yield large, small


def _in_turn(commands: dict[str, tuple[object, ...]], turns: int = 3) -> dict[str, Usage]:
    runs = [{name: usage(*command) for name, command in commands.items()} for _ in range(turns)]
    return {name: Usage(*map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in commands}
