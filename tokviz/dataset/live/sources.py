"""Someone's data, and what happens to it on its way to the model."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz.dataset.live.streams import spare_stream
from tokviz.dataset.live.untouched import copy_of_row
from tokviz.dataset.readers.arrow import rows_in
from tokviz.dataset.readers.media import MEDIA_ROWS_AT_ONCE

# What was not checked, and why.
Gap = tuple[str, str]


@dataclass(frozen=True)
class Source:
    # None for a stream that reading would use up.
    data: Iterable[Any] | None
    collator: Callable[[list[Any]], Any] | None = None
    batch_size: int = 8
    # The columns that reach the collator, where the others are dropped.
    columns: frozenset[str] | None = None
    # Keys of a case, such as the template that the trainer used.
    settings: dict[str, Any] = field(default_factory=dict)
    # For one of a trainer's sets: its name, and whether `train()` reads it rather than `evaluate()`.
    trainer: Any = None
    name: str = ""
    is_trained_on: bool = False
    # The one column that is read, where the trainer tokenizes that by itself.
    text_column: str | None = None
    # False where the batches have fields of their own, so that the texts are read as other sources.
    shows_ids: bool = True
    gaps: tuple[Gap, ...] = ()

    @property
    def cuts_at(self) -> int | None:
        """The length at which one of TRL's collators cuts each row."""
        is_of_trl = hasattr(self.collator, "truncation_mode") or type(self.collator).__module__.startswith("trl.")
        return getattr(self.collator, "max_length", None) if is_of_trl else None

    def items(self) -> Iterator[Any]:
        """In the data's own order, so that no sampler is drawn from."""
        data: Any = () if self.data is None else self.data
        if self.collator is None and _decodes_media(data):
            tables = data.with_format("arrow", data.format["columns"]).iter(MEDIA_ROWS_AT_ONCE)
            data = (row for table in tables for row in rows_in(table))
        is_indexed = hasattr(data, "__len__") and not hasattr(data, "__iter__")
        yield from (data[index] for index in range(len(data))) if is_indexed else data

    def kept(self, items: Sequence[Any]) -> list[Any]:
        """Copies of the rows, as the collator gets them."""
        wanted = self.columns
        return [
            copy_of_row(
                {key: item[key] for key in item if key in wanted} if wanted and isinstance(item, dict) else item
            )
            for item in items
        ]


def _decodes_media(data: Any) -> bool:
    """Whether it is a plain `datasets.Dataset` that would decode each picture, of which the header is enough."""
    is_plain = type(data).__module__.startswith("datasets.") and getattr(data, "format", {}).get("type", "") is None
    return is_plain and bool(re.search(r"\b(Image|Video|Audio)\(", repr(data.features)))


def source_of(given: Any) -> Source:
    """For anything but a trainer."""
    if hasattr(given, "collate_fn") and hasattr(given, "dataset"):
        is_batched = getattr(given, "batch_sampler", None) is not None
        size = given.batch_size or getattr(given.batch_sampler, "batch_size", None) or 8
        return Source(spare_stream(given.dataset), given.collate_fn if is_batched else None, size)
    if isinstance(given, Mapping):
        return Source(given["train"] if "train" in given else next(iter(given.values())))
    if hasattr(given, "iterrows"):
        return Source(given.to_dict("records"))
    return Source(given.tolist() if hasattr(given, "tolist") else given)
