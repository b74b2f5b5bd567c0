"""A class on one shared server: every reply is checked against the library, and timed."""

import multiprocessing
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.driving import serve_command, serving
from tests.support.formats import MAKERS
from tests.support.running import BERT, GPT2, SMOL, T5, library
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


class Seat(NamedTuple):
    """What one visitor opens, how their two texts become inputs, and the ids that the library gives for those."""

    case: dict
    expected: Callable[[list[str]], list[list[int]]]
    inputs: Callable[[list[str]], dict] = lambda texts: {"texts": texts}


def _usual_seat(number: int) -> Seat:
    name, settings = CHECKPOINTS[number % 3], SETTINGS[number % 4]
    tokenizer = library(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    fix = {"pad_fix": "eos-as-pad"} if name == GPT2 else {}
    return Seat({"checkpoint": name, **fix, **settings}, lambda texts: tokenizer(texts, **settings)["input_ids"])


def _other_seats(folder: Path) -> list[Seat]:
    """Each of the other libraries, and a chat in training."""
    made = [MAKERS[name](folder) for name in ("openai", "gguf of pieces", "sentencepiece bpe", "tekken")]

    def chat(texts: list[str]) -> dict:
        return {"chats": [[{"role": "user", "content": texts[1]}, {"role": "assistant", "content": texts[0]}]]}

    return [
        *(Seat({"checkpoint": each.name}, lambda texts, each=each: list(map(each.encode, texts))) for each in made),
        Seat(
            {"checkpoint": SMOL, "task": "train", "label_rule": "answer"},
            lambda texts: library(SMOL).apply_chat_template(chat(texts)["chats"], return_dict=True)["input_ids"],
            chat,
        ),
    ]


def _type(visitor: Visitor, seat: Seat, number: int, until: float, pause: float) -> list[tuple]:
    chance, typed, replies = random.Random(number), "", []
    while time.sleep(chance.uniform(0, 2 * pause)) or time.monotonic() < until:
        typed = f"{typed[-200:]} {chance.choice(WORDS)}"
        texts, start = [typed, f"visitor {number}"], time.perf_counter()
        visitor.type(**seat.inputs(texts))
        replies.append((seat, texts, visitor.ids, 1000 * (time.perf_counter() - start)))
    return replies


def _paste_heavy(address: str, seconds: float) -> None:
    """In a process of its own, as reading its replies would otherwise slow the visitors who are timed."""
    until = time.monotonic() + seconds
    with Visitor(address, checkpoint=BERT, texts=[""]) as visitor:
        while time.monotonic() < until:
            assert visitor.type(texts=[f"{HEAVY} {time.monotonic()}"]).data["report"]


def lesson(server, seats: list[Seat], seconds: float, pause: float, heavy: bool = False) -> Outcome:
    """Each visitor changes a text, waits for the rows, and pauses for `pause` seconds on average."""

    def arrive(seat: Seat) -> Visitor:
        return Visitor(server.address, **seat.case, **seat.inputs(["a", "b"]))

    with ThreadPoolExecutor(len(seats)) as pool, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        present = list(pool.map(arrive, seats))
        apart.submit(_paste_heavy, server.address, 0.1 * heavy).result()
        until, megabytes = time.monotonic() + seconds, []
        typing = [
            pool.submit(_type, visitor, seats[number], number, until, pause) for number, visitor in enumerate(present)
        ]
        pasting = apart.submit(_paste_heavy, server.address, seconds * heavy)
        while not threading.Event().wait(1) and time.monotonic() < until:
            megabytes.append(psutil.Process(server.pid).memory_info().rss / 2**20)
        replies = [reply for each in typing for reply in each.result()]
        pasting.result()
    for visitor in present:
        visitor.__exit__()
    wrong = sum(ids != seat.expected(texts) for seat, texts, ids, _ in replies)
    return Outcome([reply[-1] for reply in replies], wrong, megabytes)


def measure(seconds: float = 300) -> dict[str, Outcome]:
    seats = [_usual_seat(number) for number in range(30)]
    with serving(serve_command("--shared")) as server:
        outcomes = {
            "alone": lesson(server, seats[:1], seconds / 15, 0.1),
            "class": lesson(server, seats, seconds, 0.5),
            "class beside a heavy case": lesson(server, seats, seconds / 5, 0.5, heavy=True),
        }
        assert "Traceback" not in server.log(), server.log()
    with tempfile.TemporaryDirectory() as folder:
        seats = _other_seats(Path(folder))
        with serving(serve_command(*(f"--allow={seat.case['checkpoint']}" for seat in seats))) as server:
            outcomes["class on other formats and a chat"] = lesson(server, seats * 6, seconds / 5, 0.5)
            assert "Traceback" not in server.log(), server.log()
    return outcomes
