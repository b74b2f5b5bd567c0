"""What `tokviz run` costs a program with a tiny model, where it shows most."""

import json
import subprocess
import sys
import time
from statistics import median

from tokviz.checkpoints import DEMOS

_SETUP = f"""
import json, os, resource, sys, time, torch
from transformers import AutoTokenizer, DataCollatorWithPadding, GPT2Config, GPT2LMHeadModel

torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained({str(DEMOS["demo:bpe"])!r})
tokenizer.pad_token = tokenizer.eos_token
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_positions=32, n_embd=8, n_layer=1, n_head=1))
collator, optimizer = DataCollatorWithPadding(tokenizer), torch.optim.SGD(model.parameters(), 0.01)

def step():
    batch = collator([tokenizer("the sky"), tokenizer("the sky is blue")])
    model(**batch, labels=batch["input_ids"]).loss.backward()
    optimizer.step(), optimizer.zero_grad()
"""
_FIRST_STEP = f"{_SETUP}\nstep()\nprint(time.time())"
# The hooks are taken off and put on in turn, since two processes differ by more than they cost.
_STEPS = f"""{_SETUP}
hooks = next(each.hooks for each in sys.meta_path if getattr(each, "hooks", None))
methods = [(owner, name, vars(owner)[name], before) for owner, name, before in hooks._replaced]
times, peaks = ([], []), []
for number in range(10_000):
    is_on = number % 2 == 0
    for owner, name, wrapped, before in methods:
        setattr(owner, name, wrapped if is_on else before) if is_on or before else delattr(owner, name)
    step()
    start = time.perf_counter()
    step()
    times[is_on].append(time.perf_counter() - start)
    if number in (200, 9_998):
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
print(json.dumps([sorted(each)[len(each) // 2] * 1e6 for each in times] + peaks))
"""
_RUN = (sys.executable, "-m", "tokviz.cli", "run", "--")


def _printed(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def start_milliseconds(turns: int = 9) -> tuple[float, float]:
    """From the command to the end of the first step: alone, and under `tokviz run`."""

    def taken(*before: str) -> float:
        start = time.time()
        return (float(_printed(*before, sys.executable, "-c", _FIRST_STEP)) - start) * 1000

    alone, recorded = zip(*((taken(), taken(*_RUN)) for _ in range(turns)), strict=True)
    return median(alone), median(recorded)


def steps() -> list[float]:
    """Microseconds a step without and with the recorder, and megabytes after 200 and after 10,000 recorded steps."""
    return json.loads(_printed(*_RUN, sys.executable, "-c", _STEPS))
