"""Running someone's collator and data without leaving a trace in their script."""

import copy
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from tokviz.checkpoints.loading.objects import tokenizer_in


def copy_of(collator: Any) -> Any:
    """A collator can count its calls or own a generator. A model that it holds is only read, and too large to copy."""
    held = [getattr(each, "__self__", each) for each in (collator, *getattr(collator, "__dict__", {}).values())]
    try:
        return copy.deepcopy(collator, {id(each): each for each in held if hasattr(each, "state_dict")})
    except (TypeError, RuntimeError, copy.Error):  # It holds a lock, a file or shared memory.
        return collator


def copy_of_row(row: Any) -> Any:
    """A collator may write into its rows. `deepcopy` would go through their ids one by one."""
    lists = row.values() if isinstance(row, Mapping) else ()
    flat = (each for each in lists if type(each) is list and set(map(type, each)) <= {int})
    return copy.deepcopy(row, {id(each): each.copy() for each in flat})


@contextmanager
def leaving_no_trace(*tokenizers: Any) -> Iterator[None]:
    """Put back the random states, and the settings that a call leaves on a tokenizer's backend."""
    with ExitStack() as later:
        later.callback(random.setstate, random.getstate())
        later.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            later.enter_context(torch.random.fork_rng(devices=None if torch.cuda.is_initialized() else []))
        for backend in filter(None, (getattr(tokenizer_in(each), "backend_tokenizer", None) for each in tokenizers)):
            later.callback(_restore, backend, backend.padding, backend.truncation)
        yield


def _restore(backend: Any, padding: dict[str, Any] | None, truncation: dict[str, Any] | None) -> None:
    backend.enable_padding(**padding) if padding else backend.no_padding()
    backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
