"""Under `inspect`: the first thing that another task would flag."""

from dataclasses import dataclass, replace

from tokviz.case import Task
from tokviz.encoding import Batch
from tokviz.findings import answers, chats, generation, sides, training


@dataclass(frozen=True)
class Hint:
    task: Task
    text: str


def hint(batch: Batch) -> Hint | None:
    if batch.case.task not in (None, "inspect") or batch.refusal:
        return None
    generate, classify, train = (
        replace(batch, case=batch.case.model_copy(update={"task": task})) for task in ("generate", "classify", "train")
    )
    if training.hides_eos(train) and any(is_stop for _, _, is_stop in training.endings(train)):
        return Hint("train", "For training, the usual labels would hide the real EOS.")
    if (
        batch.given
        and batch.rows[0].labels
        and (found := training.eos_not_learned(train) or answers.nothing_to_learn(train))
    ):
        return Hint("train", f"For training: {found.headline}")
    if batch.case.chats and chats.no_generation_prompt(generate):
        return Hint("generate", "For generation, nothing opens the assistant's turn.")
    if sides.right_padded_generation(generate):
        return Hint("generate", "For generation, this padding is on the wrong side.")
    if generation.no_room_to_reply(generate):
        return Hint("generate", "For generation, this leaves no room for the reply.")
    if sides.left_padded_positions(classify):
        return Hint("classify", "For classification, this padding is on the wrong side.")
    return None
