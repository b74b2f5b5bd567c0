"""The opening case, and the cases of the Examples menu."""

import json
import os
from pathlib import Path
from typing import Any

from tokviz.case.links import CASE_VARIABLE
from tokviz.checkpoints.policy import opening_checkpoint
from tokviz.ui.examples.basics import BASICS, OPENING
from tokviz.ui.examples.conversations import CONVERSATIONS

__all__ = ["EXAMPLES", "OPENING", "opening_case"]

EXAMPLES = (*BASICS, *CONVERSATIONS)


def opening_case() -> dict[str, Any]:
    if file := os.environ.get(CASE_VARIABLE):
        return {key: value for key, value in json.loads(Path(file).read_bytes()).items() if key != "version"}
    return {**OPENING, "checkpoint": opening_checkpoint() or OPENING["checkpoint"]}
