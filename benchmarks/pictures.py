"""`tokviz lengths` on chats with pictures, against calling the processor on each."""

import json
import random
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.processes import TOKVIZ, Usage, usage
from benchmarks.texts import varied_sentences
from tests.support.processors import SMOLVLM, said, smolvlm
from tests.support.running import folder_of

ROWS = 10_000
SIZES = list(product((200, 320, 480, 640, 800, 1024), repeat=2))
_SAMPLE = 30


def measure() -> dict[str, Usage]:
    """Whole processes for tokviz. The processor's time is that of a sample, scaled up, and leaves out its loading."""
    chance, sentences = random.Random(0), varied_sentences()
    with tempfile.TemporaryDirectory() as root:
        paths = [str(Path(root, f"{width}x{height}.jpg")) for width, height in SIZES]
        for path, size in zip(paths, SIZES, strict=True):
            Image.new("RGB", size, "red").save(path)
        chats = [
            [said("user", {"type": "image", "path": path}, next(sentences)), said("assistant", next(sentences))]
            for path in chance.choices(paths, k=ROWS)
        ]
        used = {}
        for name, rows in (("lengths", chats), ("a quarter of the rows", chats[: ROWS // 4])):
            file = Path(root, "chats.jsonl")
            file.write_text("".join(f"{json.dumps({'messages': chat})}\n" for chat in rows), encoding="utf-8")
            used[name] = usage(*TOKVIZ, "lengths", folder_of(SMOLVLM), file)
        _milliseconds_each(chats[:1])
        return used | {"the processor on each": Usage(ROWS * _milliseconds_each(chats[:_SAMPLE]), 0)}


def _milliseconds_each(chats: list[Any]) -> float:
    processor, start = smolvlm(), time.perf_counter()
    for chat in chats:
        processor.apply_chat_template(chat, tokenize=True)
    return 1000 * (time.perf_counter() - start) / len(chats)
