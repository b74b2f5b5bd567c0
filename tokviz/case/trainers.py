"""The fields in which trainers keep a row before or beside its labels, turned into those that a model takes."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

from tokviz.case.labels import IGNORED
from tokviz.errors import TokvizError
from tokviz.wording import listing

ANSWER_MASKS = ("completion_mask", "assistant_masks")
SIDES = ("chosen", "rejected")
TRAINER_FIELDS = (
    *ANSWER_MASKS,
    "seq_lengths",
    "prompt_mask",
    *(f"{part}_{field}" for part in ("prompt", "completion", *SIDES) for field in ("ids", "attention_mask")),
)


def id_rows(value: Any) -> list[Any]:
    """A field of a batch with one list for each row, though it was given as a single row."""
    return value if value and isinstance(value[0], list) else [value]


def has_preferences(batch: Mapping[str, Any]) -> bool:
    return batch.get("input_ids") is None and any(batch.get(f"{side}_ids") is not None for side in SIDES)


def has_completions(batch: Mapping[str, Any]) -> bool:
    return batch.get("input_ids") is None and batch.get("completion_ids") is not None and not has_preferences(batch)


def with_completions_joined(batch: dict[str, Any]) -> dict[str, Any]:
    """The batch with each completion after its prompt, and labels on the completion."""
    if not has_completions(batch):
        return batch
    fields = model_fields(_joined(batch, ("completion",)))
    fields.pop("completion_mask", None)  # With it, rows that share a prompt would be taken for preferences.
    return fields


def model_fields(batch: Mapping[str, Any]) -> dict[str, Any]:
    """The batch with `input_ids`, `labels` and `position_ids` wherever those follow from its other fields."""
    fields = {name: value for name, value in batch.items() if value is not None}
    if has_preferences(fields):
        fields = _joined(fields, SIDES)
    if not isinstance(fields.get("input_ids"), list):
        return fields
    ids = id_rows(fields["input_ids"])
    masks = [_beside(fields[name], ids) for name in ANSWER_MASKS if name in fields]
    if masks and None not in masks and _lacks_token_labels(fields):
        fields["labels"] = [
            [id if all(flags) else IGNORED for id, *flags in zip(*row, strict=True)]
            for row in zip(ids, *filter(None, masks), strict=True)
        ]
    if "position_ids" not in fields and isinstance(lengths := fields.get("seq_lengths"), list):
        rows: list[Any] = [
            row if _are_lengths(row, row_ids) else [] for row, row_ids in zip(id_rows(lengths), ids, strict=False)
        ]
        fields["position_ids"] = [[at for length in row for at in range(length)] for row in rows]
    return fields


def _lacks_token_labels(fields: Mapping[str, Any]) -> bool:
    """KTO's `label` says whether each completion is a good one."""
    labels = fields.get("labels", False)
    verdicts = labels if isinstance(labels, list) else [labels]
    is_one_each = "labels" not in fields or len(verdicts) == len(id_rows(fields["input_ids"]))
    return is_one_each and all(each in (0, 1) for each in verdicts)


def _are_lengths(lengths: Any, ids: Any) -> bool:
    is_counts = isinstance(lengths, list) and all(isinstance(each, int) and each >= 0 for each in lengths)
    return is_counts and isinstance(ids, list) and sum(lengths) == len(ids)


def _beside(value: Any, ids: list[Any]) -> list[list[Any]] | None:
    """The field as rows, if it has a value for each id."""
    rows = id_rows(value) if isinstance(value, list) else []
    are_lists = all(isinstance(row, list) for row in (*rows, *ids))
    return rows if are_lists and list(map(len, rows)) == list(map(len, ids)) else None


def _joined(fields: dict[str, Any], parts: tuple[str, ...]) -> dict[str, Any]:
    """Each side after its prompt, in the order of TRL's collator: all the chosen, and then all the rejected."""
    sides = [_unpadded(fields, part) for part in parts]
    prompts = _unpadded(fields, "prompt") if "prompt_ids" in fields else [[]] * len(sides[0])
    if any(len(side) != len(prompts) for side in sides):
        names = listing(f"{part}_ids" for part in ("prompt", *parts))
        raise TokvizError(f"{names} differ in their number of rows: give one of each.")
    rows = [row for side in sides for row in zip(prompts, side, strict=True)]
    joined = {
        "input_ids": [prompt + side for prompt, side in rows],
        "attention_mask": [[1] * len(prompt + side) for prompt, side in rows],
    }
    if "prompt_ids" in fields:
        joined["completion_mask"] = [[0] * len(prompt) + [1] * len(side) for prompt, side in rows]
    return joined


def _unpadded(fields: dict[str, Any], part: str) -> list[list[Any]]:
    value = fields.get(f"{part}_ids")
    rows: list[Any] = id_rows(value) if isinstance(value, list) else [None]
    if not all(isinstance(row, list) for row in rows):
        wanted = "both chosen_ids and rejected_ids" if part in SIDES else "a list of ids for each row"
        raise TokvizError(f"The batch has no rows of ids named {part}_ids: give {wanted}.")
    masks = _beside(fields.get(f"{part}_attention_mask", fields.get(f"{part}_mask")), rows)
    return [list(compress(row, mask)) for row, mask in zip(rows, masks, strict=True)] if masks else rows
