"""What a case keeps of a batch's pictures: shapes and grids, and never a pixel."""

from collections.abc import Mapping
from math import prod
from typing import Any

PIXELS, GRIDS = "pixel_values", "image_grid_thw"
# A length is None where Python shortened that dimension in print.
Shape = list[int | None]
_MOST_DIMENSIONS = 6


def pixels_in(value: Any) -> dict[str, Any]:
    """The "shape" and, where rows are padded with tiles of zeros that models leave out, how many "tiles" are real."""
    if isinstance(value, Mapping):
        shape, tiles = value.get("shape"), value.get("tiles")
        is_shape = isinstance(shape, list) and _is_shape([each for each in shape if each is not None] or [0])
        return {"shape": shape if is_shape else [], **({"tiles": tiles} if _is_shape([tiles]) else {})}
    if hasattr(value, "shape"):
        shape = [int(each) for each in value.shape]
        tiles = int((value != 0).any(-1).any(-1).any(-1).sum()) if len(shape) == 5 else None
        return pixels_in({"shape": shape, "tiles": tiles})
    if not isinstance(value, list | tuple):
        return {"shape": []}
    if any(isinstance(each, Mapping) for each in value):
        return of_examples(list(value))
    return {"shape": list(value) if _is_shape(value) else _nested_shape(value)}


def of_examples(values: list[Any]) -> dict[str, Any]:
    """For examples that each have their own pictures, or none."""
    kept = [pixels_in(each) for each in values if each is not None]
    shapes, counts = [each["shape"] for each in kept], [each.get("tiles", units_in(each["shape"])) for each in kept]
    if None in counts or len({tuple(unit_of(shape)) for shape in shapes}) != 1:
        return {"shape": []}
    return {"shape": [sum(filter(None, counts)), *unit_of(shapes[0])]}


def unit_of(shape: Shape) -> Shape:
    """The shape of one picture or tile, or of one patch where the pixels are a table of those."""
    return shape[-3:] if len(shape) > 2 else shape[-1:]


def units_in(shape: Shape) -> int | None:
    leading = shape[: -len(unit_of(shape))]
    return prod(each or 0 for each in leading) if shape and None not in leading else None


def grids_in(value: Any) -> list[list[int]]:
    """Frames, rows and columns of patches for each picture. There are none unless all can be read."""
    grids, pending = [], [value]
    while pending:
        item = pending.pop()
        item = item.tolist() if hasattr(item, "tolist") else item
        if isinstance(item, list | tuple) and len(item) == 3 and _is_shape(item):
            grids.append(list(item))
        elif isinstance(item, list | tuple):
            pending += reversed(item)
        elif item is not None:
            return []
    return grids


def _is_shape(value: Any) -> bool:
    return 0 < len(value) <= _MOST_DIMENSIONS and all(type(each) is int and 0 <= each < 10**9 for each in value)


def _nested_shape(value: Any) -> Shape:
    shape: Shape = []
    while isinstance(value, list | tuple) and value and len(shape) < _MOST_DIMENSIONS:
        if len({len(each) for each in value if hasattr(each, "__len__")}) > 1:
            return []
        shape.append(None if any(each is ... for each in value) else len(value))
        value = value[0]
    return [*shape, *map(int, getattr(value, "shape", ()))]
