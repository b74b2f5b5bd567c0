"""What datasets has no public call for."""

from collections.abc import Iterator
from typing import Any


def filtered_out(dataset: Any) -> Iterator[dict[str, Any]]:
    """The rows that `filter` hid. They stay in the table until a `map` writes a new one, which gives a LookupError."""
    indices = getattr(dataset, "_indices", None)
    if indices is None:
        raise LookupError("the set has no hidden rows")
    for index in sorted(set(range(dataset.data.num_rows)).difference(indices.column(0).to_pylist())):
        yield from dataset.data.slice(index, 1).to_pylist()
