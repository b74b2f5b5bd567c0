"""The opening case, and the cases of the Examples menu."""

import json
import os
from pathlib import Path

from tokviz.case.links import CASE_VARIABLE
from tokviz.checkpoints.policy import opening_checkpoint
from tokviz.ui.case_keys import CaseKeys
from tokviz.ui.examples.basics import BASICS, OPENING
from tokviz.ui.examples.conversations import CONVERSATIONS

__all__ = ["EXAMPLES", "OPENING", "opening_case"]

EXAMPLES = (*BASICS, *CONVERSATIONS)


def opening_case() -> CaseKeys:
    if file := os.environ.get(CASE_VARIABLE):
        keys: CaseKeys = json.loads(Path(file).read_bytes())
        keys.pop("version", None)
        return keys
    return {**OPENING, "checkpoint": opening_checkpoint() or OPENING["checkpoint"]}
