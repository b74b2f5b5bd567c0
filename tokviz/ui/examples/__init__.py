"""The opening case, and the cases of the Examples menu."""

import json
import os
from pathlib import Path

from tokviz.case.links import CASE_VARIABLE
from tokviz.checkpoints.policy import opening_checkpoint
from tokviz.ui.case_keys import CaseKeys
from tokviz.ui.examples.basics import HOW_IT_WORKS, OPENING, WHEN_IT_GOES_WRONG
from tokviz.ui.examples.conversations import CONVERSATIONS
from tokviz.ui.examples.errors import ERRORS

__all__ = ["EXAMPLES", "GROUPS", "OPENING", "opening_case"]

GROUPS = {
    "How it works": HOW_IT_WORKS,
    "Start from the error": ERRORS,
    "When it goes wrong": WHEN_IT_GOES_WRONG,
    "Training a chat model": CONVERSATIONS,
}
EXAMPLES = [example for group in GROUPS.values() for example in group]


def opening_case() -> CaseKeys:
    if file := os.environ.get(CASE_VARIABLE):
        keys: CaseKeys = json.loads(Path(file).read_bytes())
        keys.pop("version", None)
        return keys
    return {**OPENING, "checkpoint": opening_checkpoint() or OPENING["checkpoint"]}
