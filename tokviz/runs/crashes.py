"""Why a call raised. A cause is named only where the call's own arguments must make it raise."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from tokviz.case import Case, limits
from tokviz.case.inputs import strings
from tokviz.case.labels import IGNORED
from tokviz.case.missing import missing_in
from tokviz.case.trainers import id_rows
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live import failures
from tokviz.encoding import Batch
from tokviz.encoding.features import is_refused
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.labels.kinds import class_count
from tokviz.findings.pictures.calls import cut_refused, placeholders_refused
from tokviz.findings.registry import reports
from tokviz.recorder.calls import OF_A_PROCESSOR
from tokviz.report import Report, report
from tokviz.runs.batches import writes
from tokviz.runs.recording import Call, Recording

_PADDED = ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask")
_LABELS = ("labels", "label", "label_ids")
# Each may take the processor a second.
_MOST_PICTURES = 64
_WRITTEN = "\ufdd0"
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
    if call.kind != "tokenizer" or call.method in ("pad", "decode", "batch_decode", OF_A_PROCESSOR):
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
    if call.method == OF_A_PROCESSOR:
        yield from _in_a_processors_call(given, checkpoint)
    elif call.method == "apply_chat_template":
        if not (given.get("chat_template") or checkpoint.facts.chat_template):
            yield _no_chat_template()
    elif call.method in ("decode", "batch_decode"):
        ids = given.get("sequences", given.get("token_ids"))
        if any(IGNORED in row for row in id_rows(ids if isinstance(ids, list) else [ids]) if isinstance(row, list)):
            yield _labels_decoded()
    elif given.get("text_type") not in (None, "NoneType", "str", "list", "tuple", "float"):
        yield _wrong_input(
            f"The tokenizer is given a {given['text_type']}, and takes a string or a list of strings.",
            "Pass list(texts).",
        )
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


def _in_a_processors_call(given: Mapping[str, Any], checkpoint: Checkpoint) -> Iterator[Finding]:
    """For errors that do not say what is wrong. The processor writes out blank pictures of the same sizes."""
    processor, texts = checkpoint.processor, strings(given.get("text"))[::-1]
    sizes, length = given.get("sizes"), given.get("max_length")
    if not (processor and texts and isinstance(sizes, list) and all(map(_is_a_size, sizes))):
        return
    placeholders = [text.count(processor.placeholder) for text in texts]
    if sum(placeholders) != len(sizes):
        if is_refused(checkpoint, sum(placeholders), len(sizes)):
            yield placeholders_refused()
    elif (
        given.get("truncation") not in (None, False, "do_not_truncate")
        and type(length) is int
        and len(sizes) <= _MOST_PICTURES
    ):
        left = iter(sizes)
        for text, total in zip(texts, placeholders, strict=True):
            with suppress(TokvizError):
                for size in list(islice(left, total)):
                    alone = processor.run(checkpoint.borrow, processor.placeholder, ((size[0], size[1]),), {}).text
                    # The mark keeps what was written from being taken for the next placeholder.
                    text = text.replace(processor.placeholder, alone.replace(processor.placeholder, _WRITTEN), 1)
                (ids,) = checkpoint.plain_ids([text.replace(_WRITTEN, processor.placeholder)])
                cut = ids[length:] if checkpoint.facts.truncation_side == "right" else ids[: max(len(ids) - length, 0)]
                if checkpoint.image_id in cut:
                    yield cut_refused()
                    return


def _is_a_size(size: Any) -> bool:
    are_edges = isinstance(size, list) and len(size) == 2 and all(type(each) is int and each > 0 for each in size)
    return are_edges and size[0] * size[1] <= limits.PIXELS and max(size) <= limits.ASPECT_RATIO * min(size)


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


def causes_in_the_call(call: Call, checkpoint: Checkpoint) -> Iterator[Finding]:
    """For a call to a model: those causes that a pasted batch would not show."""
    assert call.error
    shape, labels, given = call.shapes.get("input_ids"), call.shapes.get("labels"), call.given.get("ids_type")
    is_per_token = writes(checkpoint) or checkpoint.head in ("TokenClassification", "MaskedLM")
    if given:
        advice = 'Call the tokenizer with return_tensors="pt".' if given == "list" else "Unpack it with **."
        yield _wrong_input(f"The model is given a {given} as input_ids, and takes a tensor.", advice)
    elif "input_ids" in call.floats:
        yield _wrong_input("input_ids holds floats.", "Make it with torch.tensor, since torch.Tensor makes floats.")
    elif shape and len(shape) == 1:
        yield _wrong_input("input_ids is one row, and the model takes a batch of rows.", "Call unsqueeze(0) on it.")
    elif shape and len(shape) == 3 and shape[1] == 1:
        yield failures.extra_dimension()
    elif shape and labels and labels != shape and is_per_token:
        yield _labels_misfit(shape, labels)
    elif call.method.endswith("_step") and not labels and "did not return a loss" in call.error.message:
        yield failures.labels_missing(["labels"], [], checkpoint)


def is_the_cause(finding: Finding, call: Call, checkpoint: Checkpoint) -> bool:
    """Two warnings about `generate` raise in the end: on a table of positions, and on a row without tokens."""
    if call.error is None or finding.code == "nothing-to-learn":
        return False
    if finding.code == "no-room-to-reply":
        return call.error.type == "IndexError" and bool(checkpoint.model and checkpoint.model.absolute_positions)
    return finding.severity == "error" or (finding.code == "empty-prompt" and 0 in call.shapes.get("input_ids", ()))


def with_the_error(finding: Finding, call: Call) -> Finding:
    detail = f"{finding.detail} The call raised {str(call.error).rstrip('.')}."
    return replace(finding, severity="error", detail=detail.strip())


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


@reports("input-type", "error", "data set")
def _wrong_input(headline: str, advice: str) -> Fault:
    """A model or a tokenizer is given another type than it takes, such as a list for a tensor.

    Fix: convert it.
    """
    return Fault(headline, "", fixes=(Fix("Convert it", advice=advice),))


@reports("shape-mismatch", "error", "data set")
def _labels_misfit(ids: list[int], labels: list[int]) -> Fault:
    """A model that takes a label for each token gets another number of them.

    Fix: a label for each token.
    """
    sizes = (" × ".join(f"{each:,}" for each in shape) for shape in (ids, labels))
    fix = Fix("Give each token a label", advice="Those that are not to be learned get -100.")
    return Fault(
        "input_ids is {}, but labels is {}.".format(*sizes), "The model takes one for each token.", fixes=(fix,)
    )


@reports("id-out-of-range", "error", "data set")
def _labels_decoded() -> Fault:
    """A tokenizer is asked to decode -100.

    Fix: put PAD in its place.
    """
    code = "ids = numpy.where(ids == -100, tokenizer.pad_token_id, ids)"
    fix = Fix("Put PAD in its place", advice="A Trainer pads its predictions with -100 too.", code=code)
    return Fault("The ids to decode hold -100.", "It marks what is not learned, and is no token.", fixes=(fix,))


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
