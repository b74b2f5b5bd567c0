"""Settings for a process that runs nothing but tokviz: the command, the app or a worker."""

import atexit
import gc
import os
import sys

# Before tokviz changes it, for the command that `tokviz run` starts.
GIVEN_ENVIRONMENT = dict(os.environ)


def take_over() -> None:
    # transformers would take seconds to import torch, and models run in a process of their own.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    # Imports and long rows make millions of objects and almost no cycles. By default Python looks after every 700.
    gc.set_threshold(50_000)
    # On import, NumPy's threads would spin on every core while they wait for work that never comes.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    # Python's last collection would only free what the system is about to take back.
    atexit.register(gc.freeze)
