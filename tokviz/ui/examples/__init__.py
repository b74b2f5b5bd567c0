"""The opening case, and the cases of the Examples menu."""

from typing import Any

from tokviz.checkpoints.policy import opening_checkpoint
from tokviz.ui.examples.basics import BASICS, OPENING
from tokviz.ui.examples.conversations import CONVERSATIONS

__all__ = ["EXAMPLES", "OPENING", "opening_case"]

EXAMPLES = (*BASICS, *CONVERSATIONS)


def opening_case() -> dict[str, Any]:
    return {**OPENING, "checkpoint": opening_checkpoint() or OPENING["checkpoint"]}
