"""`tokviz lengths` against the scripts that someone would write instead."""

import json
import random
import statistics
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.processes import TOKVIZ, Usage, medians_in_turn, usage
from benchmarks.texts import WORDS, varied_sentences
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
_MAP = """
import sys, tempfile, datasets, transformers
datasets.disable_progress_bars()
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
with tempfile.TemporaryDirectory() as cache:
    datasets.Dataset.from_text(sys.argv[2], cache_dir=cache).map(lambda rows: tokenizer(rows["text"]), batched=True)
"""
_MAP_CHATS = """
import os, sys, tempfile, datasets, transformers
datasets.disable_progress_bars()
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
with tempfile.TemporaryDirectory() as cache:
    count = lambda row: {"length": len(tokenizer.apply_chat_template(row["messages"], return_dict=True)["input_ids"])}
    datasets.Dataset.from_json(sys.argv[2], cache_dir=cache).map(count, num_proc=os.cpu_count())
"""


def of_chats(name: str) -> dict[str, float]:
    """Whole processes, on chats of two exchanges."""
    folder, sentences = locate(name, None, Policy()).folder, varied_sentences()

    def chat() -> str:
        return json.dumps(
            {"messages": [{"role": role, "content": next(sentences)} for role in ("user", "assistant") * 2]}
        )

    with tempfile.TemporaryDirectory() as root:
        (file := Path(root, "chats.jsonl")).write_text("\n".join(chat() for _ in range(20_000)), encoding="utf-8")
        works = {
            "lengths": lambda: usage(*TOKVIZ, "lengths", folder, file),
            "datasets.map": lambda: usage(sys.executable, "-c", _MAP_CHATS, folder, file),
        }
        return medians_in_turn(works, 3)


def measure(name: str, turns: int = 3) -> dict[str, Usage]:
    """Whole processes, on rows of 5 to 45 random words. The two that are close take turns."""
    folder = locate(name, None, Policy()).folder
    chance = random.Random(0)
    rows = [" ".join(chance.choices(WORDS, k=chance.randint(5, 45))) + "\n" for _ in range(400_000)]
    with tempfile.TemporaryDirectory() as root:
        large, small = Path(root, "large.txt"), Path(root, "small.txt")
        large.write_text("".join(rows), encoding="utf-8")
        small.write_text("".join(rows[:40_000]), encoding="utf-8")
        own, bare = (*TOKVIZ, "lengths", folder), (sys.executable, "-c", _BARE, folder)
        runs = [(usage(*own, large), usage(*bare, large)) for _ in range(turns)]
        return {
            "lengths": _median(run[0] for run in runs),
            "bare script": _median(run[1] for run in runs),
            "datasets.map": usage(sys.executable, "-c", _MAP, folder, large),
            "40,000 rows": usage(*own, small),
        }


def _median(runs: Iterable[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*runs, strict=True)))
