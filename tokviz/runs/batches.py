"""A recorded call to a model as the cases that a user could have pasted."""

from collections.abc import Iterator
from typing import Any

from tokviz.case import Case, Task, limits
from tokviz.case.pasted import plain_batch
from tokviz.case.pixels import GRIDS, PIXELS
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live.sources import Gap
from tokviz.encoding import Batch, encode
from tokviz.errors import TokvizError
from tokviz.findings.labels.kinds import likely_task
from tokviz.runs.recording import Call

_PER_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_CLASSIFIERS = ("SequenceClassification", "TokenClassification", "MultipleChoice")


def batches_of(call: Call, checkpoint: Checkpoint, new_tokens: Any, gaps: list[Gap]) -> Iterator[Batch]:
    """More than one where the call has more rows than a case holds."""
    fields = _fields(call, checkpoint, gaps)
    rows = fields.get("input_ids", fields.get("labels"))
    total = len(rows) if isinstance(rows, list) and rows and isinstance(rows[0], list) else 0
    if total < call.shapes.get("input_ids", [0])[0] and len(call.shapes["input_ids"]) == 2:
        gaps.append(("some rows", f"a batch has over {limits.CELLS:,} cells"))
    for start in range(0, total or 1, limits.INPUTS) if fields else ():
        part = {
            name: value[start : start + limits.INPUTS]
            if total and isinstance(value, list) and len(value) >= total
            else value
            for name, value in fields.items()
        }
        keys: dict[str, Any] = {"checkpoint": checkpoint.origin.name, "batch": part, "task": _task(call, checkpoint)}
        keys["max_new_tokens"] = new_tokens if call.kind == "generate" and type(new_tokens) is int else None
        try:
            batch = encode(Case.from_dict(keys), checkpoint)
            if batch.case.task is None:
                learns = (
                    call.kind == "training" and checkpoint.kind == "decoder" and checkpoint.head in (None, "CausalLM")
                )
                task = likely_task(batch) or (
                    "train" if learns else "classify" if checkpoint.kind == "encoder" else None
                )
                batch = encode(batch.case.model_copy(update={"task": task}), checkpoint)
        except TokvizError as error:
            gaps.append(("some batches", str(error).rstrip(".")))
        else:
            yield batch


def _task(call: Call, checkpoint: Checkpoint) -> Task | None:
    """None where the labels decide."""
    if call.kind == "generate":
        return "generate"
    if "labels" in call.fields and writes(checkpoint):
        return "train"
    return "classify" if checkpoint.head in _CLASSIFIERS and "labels" not in call.fields else None


def writes(checkpoint: Checkpoint) -> bool:
    return bool(checkpoint.model and str(checkpoint.model.architecture).endswith(("CausalLM", "LMHeadModel")))


def _fields(call: Call, checkpoint: Checkpoint, gaps: list[Gap]) -> dict[str, Any]:
    fields, shapes = dict(call.fields), call.shapes
    if call.kind == "cached":
        gaps.append(("steps that go on from a cache", "each holds only the end of its rows"))
        return {}
    has_targets = len(shapes.get("labels", ())) == 2 and "inputs_embeds" not in shapes and checkpoint.facts.size > 1
    if "input_ids" not in fields and not has_targets:
        why = "its tensors could not be read after the error, so run it once on the CPU"
        gaps.append(("a call that raised", why) if call.is_unread else ("some calls", "they have no ids"))
        return {}
    if "input_ids" not in fields:  # The mask is that of the sound or the picture.
        return plain_batch({name: fields.get(name) for name in ("labels", "decoder_input_ids")})
    if checkpoint.head == "MultipleChoice" and len(shapes.get("input_ids", ())) == 3:
        gaps += [("labels", "they pick among choices")] if "labels" in fields else []
        return {name: [row for rows in fields[name] for row in rows] for name in _PER_TOKEN if name in fields}
    if len(shapes.get("position_ids", ())) > 2:
        gaps.append(("positions", "each token has several"))
        fields.pop("position_ids", None)
    if len(shapes.get("attention_mask", ())) > 2 and len(shapes["input_ids"]) == 2:
        gaps.append(("the mask", "it has a value for each pair of tokens"))
        pad = checkpoint.facts.pad
        fields["attention_mask"] = [_without_padding(row, pad.id if pad else None) for row in fields["input_ids"]]
    if PIXELS in shapes:
        fields.setdefault(PIXELS, {"shape": shapes[PIXELS]})
    if shapes["input_ids"][:1] > [min(limits.INPUTS, len(fields["input_ids"] or ()))]:
        # They are the pictures of all rows, and a case has only some.
        fields = {name: value for name, value in fields.items() if name not in (PIXELS, GRIDS)}
    return plain_batch(fields)


def _without_padding(ids: list[int], pad: int | None) -> list[int]:
    real = [at for at, id in enumerate(ids) if id != pad] or [0]
    return [int(real[0] <= at <= real[-1]) for at in range(len(ids))]
