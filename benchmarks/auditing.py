"""`tokviz.audit(trainer)` against the time that the trainer took to prepare the same data."""

import random
import tempfile
import time
import tracemalloc
from statistics import median
from typing import Any

import tokviz
from tests.support.driving import ROOT
from tests.support.running import SMOL, library
from tests.support.tiny_models import tiny_config, tiny_model

# Short exchanges have the most turns to check for each token that the trainer makes, and long ones the most cells.
SIZES = {"short chats": (4, 5, 25), "long answers": (1, 200, 600)}


def prepare(size: str, rows: int) -> tuple[Any, float]:
    """A trainer, and the milliseconds that it took to make."""
    import datasets
    from trl import SFTConfig, SFTTrainer

    datasets.disable_progress_bars()
    words, chance = (ROOT / "scripts" / "demo_text.txt").read_text(encoding="utf-8").split(), random.Random(0)
    exchanges, least, most = SIZES[size]

    def message(role: str) -> dict[str, str]:
        return {"role": role, "content": " ".join(chance.choices(words, k=chance.randint(least, most) // 2))}

    chats = [{"messages": list(map(message, ("user", "assistant") * exchanges))} for _ in range(rows)]
    data, tokenizer = datasets.Dataset.from_list(chats), library(SMOL)
    model = tiny_model(tiny_config("llama", vocab_size=len(tokenizer), pad_token_id=2), "AutoModelForCausalLM")
    with tempfile.TemporaryDirectory() as folder:
        args = SFTConfig(folder, use_cpu=True, bf16=False, report_to="none", assistant_only_loss=True)
        start = time.perf_counter()
        trainer = SFTTrainer(model, args=args, train_dataset=data, processing_class=tokenizer)
    return trainer, 1000 * (time.perf_counter() - start)


def milliseconds(size: str) -> tuple[float, float]:
    """Auditing and preparing 5,000 rows, after a small turn of each that pays for the imports."""
    tokviz.audit(prepare(size, 10)[0])
    auditing, preparing = [], []
    for _ in range(3):
        trainer, taken = prepare(size, 5_000)
        start = time.perf_counter()
        tokviz.audit(trainer)
        auditing.append(1000 * (time.perf_counter() - start))
        preparing.append(taken)
    return median(auditing), median(preparing)


def megabytes(rows: int) -> float:
    """The peak of what Python allocates during the audit."""
    trainer, _ = prepare("short chats", rows)
    tracemalloc.start()
    tokviz.audit(trainer)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
