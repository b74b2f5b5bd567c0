"""One quiet line on what is no fault: a setting that does nothing, or what another task would flag."""

from dataclasses import dataclass, replace
from typing import Any

from tokviz.case import Task
from tokviz.encoding import Batch
from tokviz.findings.chats import templates
from tokviz.findings.registry import inputs_of, rules_for
from tokviz.findings.task import generation, sides, training


@dataclass(frozen=True)
class Hint:
    text: str
    label: str
    set: dict[str, Any]


def hint(batch: Batch) -> Hint | None:
    case, plan = batch.case, batch.plan
    if case.max_length is not None and not (plan.truncation or plan.padding == "max_length" or batch.given):
        text = 'max_length does nothing here: it needs truncation, or padding="max_length".'
        return Hint(text, "Turn on truncation", {"truncation": True})
    return _other_task(batch)


def _switch(task: Task, text: str) -> Hint:
    return Hint(text, f"Switch to {task}", {"task": task})


def _other_task(batch: Batch) -> Hint | None:
    if batch.case.task not in (None, "inspect") or batch.refusal:
        return None
    generate, classify, train = (
        replace(batch, case=batch.case.model_copy(update={"task": task})) for task in ("generate", "classify", "train")
    )
    if training.hides_eos(train) and any(is_stop for _, _, is_stop in training.endings(train)):
        return _switch("train", "For training, the usual labels would hide the real EOS.")
    if batch.given and batch.rows[0].labels and batch.predicts_next:
        findings = ((rule, rule(train)) for rule in rules_for(inputs_of(train), "train") if not rule.misleads)
        found = next((each for rule, each in findings if each and each.severity != "note" and not rule(batch)), None)
        return _switch("train", f"For training: {found.headline}") if found else None
    if batch.case.chats and templates.no_generation_prompt(generate):
        return _switch("generate", "For generation, nothing opens the assistant's turn.")
    if sides.right_padded_generation(generate):
        return _switch("generate", "For generation, this padding is on the wrong side.")
    if generation.no_room_to_reply(generate):
        return _switch("generate", "For generation, this leaves no room for the reply.")
    if sides.left_padded_positions(classify):
        return _switch("classify", "For classification, this padding is on the wrong side.")
    return None
