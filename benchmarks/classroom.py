"""A class on one shared server: every reply is checked against the library, and timed."""

import multiprocessing
import random
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import NamedTuple

import psutil

from tests.support.driving import serve_command, serving
from tests.support.running import BERT, GPT2, T5, library
from tests.support.visitor import Visitor

CHECKPOINTS = (BERT, GPT2, T5)
WORDS = "the reply was unbelievably helpful but late , 1234 café 深度 🤗".split()  # noqa: SIM905
SETTINGS = (
    {"padding": True},
    {"padding": True, "padding_side": "left"},
    {"padding": "max_length", "truncation": True, "max_length": 12},
    {"truncation": True, "max_length": 6},
)
HEAVY = " ".join(WORDS[:7] * 22_000)


class Outcome(NamedTuple):
    milliseconds: list[float]
    wrong: int
    # The server's resident memory, once a second.
    megabytes: list[float]

    def percentile(self, share: int) -> float:
        return statistics.quantiles(self.milliseconds, n=100)[share - 1]


def _type(visitor: Visitor, number: int, until: float, pause: float) -> list[tuple[list[str], list[list[int]], float]]:
    chance, typed, replies = random.Random(number), "", []
    while time.sleep(chance.uniform(0, 2 * pause)) or time.monotonic() < until:
        typed = f"{typed[-200:]} {chance.choice(WORDS)}"
        texts, start = [typed, f"visitor {number}"], time.perf_counter()
        visitor.type(texts=texts)
        replies.append((texts, visitor.ids, 1000 * (time.perf_counter() - start)))
    return replies


def _expected(number: int, texts: list[str]) -> list[list[int]]:
    tokenizer = library(CHECKPOINTS[number % 3])
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer(texts, **SETTINGS[number % 4])["input_ids"]


def _paste_heavy(address: str, seconds: float) -> None:
    """In a process of its own, as reading its replies would otherwise slow the visitors who are timed."""
    until = time.monotonic() + seconds
    with Visitor(address, checkpoint=BERT, texts=[""]) as visitor:
        while time.monotonic() < until:
            assert visitor.type(texts=[f"{HEAVY} {time.monotonic()}"]).data["report"]


def lesson(server, visitors: int, seconds: float, pause: float, heavy: bool = False) -> Outcome:
    """Each visitor changes a text, waits for the rows, and pauses for `pause` seconds on average."""

    def arrive(number: int) -> Visitor:
        name = CHECKPOINTS[number % 3]
        fix = {"pad_fix": "eos-as-pad"} if name == GPT2 else {}
        return Visitor(server.address, checkpoint=name, texts=[""], **fix, **SETTINGS[number % 4])

    with ThreadPoolExecutor(visitors) as pool, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        present = list(pool.map(arrive, range(visitors)))
        apart.submit(_paste_heavy, server.address, 0.1 * heavy).result()
        until, megabytes = time.monotonic() + seconds, []
        typing = [pool.submit(_type, visitor, number, until, pause) for number, visitor in enumerate(present)]
        pasting = apart.submit(_paste_heavy, server.address, seconds * heavy)
        while not threading.Event().wait(1) and time.monotonic() < until:
            megabytes.append(psutil.Process(server.pid).memory_info().rss / 2**20)
        replies = [(number, *reply) for number, each in enumerate(typing) for reply in each.result()]
        pasting.result()
    for visitor in present:
        visitor.__exit__()
    wrong = sum(ids != _expected(number, texts) for number, texts, ids, _ in replies)
    return Outcome([reply[-1] for reply in replies], wrong, megabytes)


def measure(seconds: float = 300) -> dict[str, Outcome]:
    with serving(serve_command("--shared")) as server:
        outcomes = {
            "alone": lesson(server, 1, seconds / 15, 0.1),
            "class": lesson(server, 30, seconds, 0.5),
            "class beside a heavy case": lesson(server, 30, seconds / 5, 0.5, heavy=True),
        }
        assert "Traceback" not in server.log(), server.log()
    return outcomes
