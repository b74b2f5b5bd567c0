"""A call's arguments as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

MOST_CELLS = 4_000_000
MOST_CHARACTERS = 1_000_000
_DEEPEST = 8
_FLOATS_THAT_MATTER = ("input_ids", "attention_mask", "label", "labels", "start_positions", "end_positions")


def batch_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the tensors that may be about tokens, and the shapes of all."""
    fields, shapes, floats = {}, {}, []
    for name, value in given.items():
        if not (hasattr(value, "shape") and hasattr(value, "tolist")):
            continue
        shape = shapes[name] = list(value.shape)
        is_float = "float" in str(value.dtype)
        floats += [name] if is_float else []
        if len(shape) <= 3 and not name.startswith("pixel") and (not is_float or name in _FLOATS_THAT_MATTER):
            cells = _product(shape[1:])
            fields[name] = (value[: MOST_CELLS // cells] if shape and shape[0] * cells > MOST_CELLS else value).tolist()
        elif name == "pixel_values" and len(shape) == 5:  # Rows are padded with tiles of zeros.
            fields[name] = {"shape": shape, "tiles": int((value != 0).any(-1).any(-1).any(-1).sum())}
    return {"fields": fields, "shapes": shapes, "floats": floats}


def sizes_of(images: Any) -> list[Any]:
    """The width and height of each picture, or None for one that is no PIL image."""
    if isinstance(images, (list, tuple)):
        return [size for each in images for size in sizes_of(each)]
    return [] if images is None else [list(images.size) if hasattr(images, "getbands") else None]


def _product(sizes: list[int]) -> int:
    return sizes[0] * _product(sizes[1:]) if sizes else 1


def plain(value: Any, depth: int = 0) -> Any:
    """For the arguments of a tokenizer or a collator. Anything that is no data is kept as the name of its type."""
    if hasattr(value, "shape") and hasattr(value, "tolist") and len(value.shape) <= 2:
        value = value.tolist()
    if isinstance(value, str):
        return value[:MOST_CHARACTERS]
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, Mapping) and depth < _DEEPEST:
        return {str(key): plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, (list, tuple)) and depth < _DEEPEST:
        return [each if type(each) is int else plain(each, depth + 1) for each in value]
    return {"type": type(value).__name__}
