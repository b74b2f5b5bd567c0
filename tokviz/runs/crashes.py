"""Why a call raised. A cause is named only where the call's own arguments must make it raise."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from tokviz.case import Case
from tokviz.case.inputs import strings
from tokviz.case.missing import missing_in
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live import failures
from tokviz.encoding import Batch
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.labels.kinds import class_count
from tokviz.findings.registry import reports
from tokviz.report import Report, report
from tokviz.runs.recording import Call, Recording

_PADDED = ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask")
_LABELS = ("labels", "label", "label_ids")
_OF_THE_CALL = (
    "padding", "truncation", "max_length", "stride", "pad_to_multiple_of", "padding_side", "add_special_tokens",
    "return_overflowing_tokens", "return_tensors", "add_generation_prompt", "chat_template",
)  # fmt: skip


def is_a_crash(call: Call, recording: Recording) -> bool:
    """Libraries try calls and catch what they raise, as when they probe a chat template."""
    if call.error is None:
        return False
    if call.model or call.is_direct or is_fatal(call, recording):
        return True
    last = [each for each in recording.calls if each.error][-1]
    return recording.has_failed and not recording.endings and call is last


def is_fatal(call: Call, recording: Recording) -> bool:
    """An error from a worker ends the program inside another that quotes it."""
    return call.error is not None and any(call.error.message[:80] in each.told for each in recording.endings)


def replayed(call: Call, checkpoint: Checkpoint) -> Report | None:
    """A tokenizer's call on texts or chats, as a case."""
    given = call.given
    if call.kind != "tokenizer" or call.method == "pad":
        return None
    keys = {key: given[key] for key in _OF_THE_CALL if given.get(key) is not None}
    if call.method == "apply_chat_template":
        keys["chats"] = given.get("conversation")
    else:
        keys["words" if given.get("is_split_into_words") else "texts"] = given.get("text") or given.get("text_target")
        keys["pairs"] = given.get("text_pair")
    with suppress(TokvizError):
        return report(Case.from_dict({**keys, "checkpoint": checkpoint.origin.name}), checkpoint)
    return None


def causes_in_arguments(call: Call, checkpoint: Checkpoint) -> Iterator[Finding]:
    """For a call to a tokenizer or a collator: those causes that no case can hold."""
    assert call.error
    given, message = call.given, call.error.message
    if call.method == "apply_chat_template":
        if not (given.get("chat_template") or checkpoint.facts.chat_template):
            yield _no_chat_template()
    elif call.kind == "tokenizer" and call.method != "pad":
        texts = [given[name] for name in ("text", "text_pair", "text_target") if given.get(name) is not None] or [None]
        for column in (each if isinstance(each, list) else [each] for each in texts):
            for at, _ in islice(missing_in(column), 1):
                yield _missing_text(at + 1, len(column))
    elif call.method == "pad" and given.get("padding", True) not in (False, "do_not_pad") and not checkpoint.facts.pad:
        yield failures.no_pad_token(checkpoint.facts.eos is not None)
    else:
        columns = _columns(given.get("rows", given.get("encoded_inputs")))
        if call.method == "pad" and "input_ids" not in columns:
            yield failures.not_tokenized(list(columns))
        else:
            yield from _in_columns(columns, call, message, checkpoint)


def _in_columns(columns: dict[str, list[Any]], call: Call, message: str, checkpoint: Checkpoint) -> Iterator[Finding]:
    """`pad` makes a tensor of every column. What another collator does is known only from its message."""
    is_pad = call.method == "pad" and bool(call.given.get("return_tensors"))
    pads = call.method == "pad" and call.given.get("padding", True) not in (False, "do_not_pad")
    numbers = set(map(int, re.findall(r"\b\d{1,9}\b", message)))
    for name, values in columns.items():
        lengths = {len(each) for each in values if isinstance(each, list)}
        gaps = [at for at, each in enumerate(values, 1) if each is None or (isinstance(each, list) and None in each)]
        is_of_lengths = is_pad or len(lengths & numbers) > 1 or "equal size" in message
        if gaps and (is_pad or "NoneType" in message):
            yield failures.missing_value(name, gaps[0])
        elif (texts := strings([each for each in values if not isinstance(each, dict)])) and (
            is_pad or "'str'" in message
        ):
            yield (
                failures.text_labels(name, texts[0], False) if name in _LABELS else failures.text_column(name, texts[0])
            )
        elif len(lengths) > 1 and is_of_lengths and not (pads and name in _PADDED):
            if name in _PADDED:
                yield failures.ragged_inputs()
                return
            yield failures.ragged_labels(name, checkpoint) if name in _LABELS else failures.ragged_column(name)


def causes_in_types(call: Call, batch: Batch) -> Iterator[Finding]:
    """A pasted batch does not tell 1.0 from 1, and a loss does."""
    labels, classes = call.fields.get("labels"), class_count(batch) or 0
    if classes > 1 and labels and batch.checkpoint.head == "SequenceClassification":
        if "labels" in call.floats and len(call.shapes["labels"]) == 1:
            yield failures.labels_not_whole("labels", labels[0], batch.checkpoint)
        elif "labels" not in call.floats and call.shapes["labels"][1:] == [classes]:
            yield failures.labels_not_floats("labels", labels[0][0])


def with_the_error(finding: Finding, call: Call) -> Finding:
    return replace(finding, detail=f"{finding.detail} The call raised {str(call.error).rstrip('.')}.".strip())


def _columns(rows: Any) -> dict[str, list[Any]]:
    if isinstance(rows, Mapping):
        return {name: values for name, values in rows.items() if isinstance(values, list)}
    rows = [row if isinstance(row, Mapping) else {"input_ids": row} for row in rows] if isinstance(rows, list) else []
    return {name: [row.get(name) for row in rows] for row in rows[:1] for name in row}


@reports("missing-value", "error", "data set")
def _missing_text(number: int, total: int) -> Fault:
    """A tokenizer is given None or NaN in place of a text.

    Fix: drop the row.
    """
    fix = Fix("Drop those rows", advice="An empty cell of a CSV file is read as a missing value.")
    return Fault(f"Text {number:,} of {total:,} is None or NaN.", "The tokenizer takes only strings.", fixes=(fix,))


@reports("no-chat-template", "error", "data set")
def _no_chat_template() -> Fault:
    """`apply_chat_template` is called on a tokenizer without a template.

    Fix: a chat model's tokenizer, or a template.
    """
    advice = "Load the checkpoint that was tuned for chat, or set tokenizer.chat_template."
    return Fault(
        "This tokenizer has no chat template.",
        "A base model often has none.",
        fixes=(Fix("Give it one", advice=advice),),
    )
