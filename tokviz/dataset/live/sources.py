"""What can be learned from a trainer or a loader without running it. Neither torch nor trl is imported for that."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tokviz.errors import TokvizError
from tokviz.internals.transformers import kept_columns


@dataclass(frozen=True)
class Source:
    data: Iterable[Any]
    collator: Callable[[list[Any]], Any] | None = None
    batch_size: int = 8
    # The columns that reach the collator, where the others are dropped.
    columns: frozenset[str] | None = None
    tokenizer: Any = None
    model: Any = None
    # Keys of a case, such as the template that the trainer used.
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def cuts_at(self) -> int | None:
        """The length at which one of TRL's collators cuts each row."""
        return getattr(self.collator, "max_length", None) if hasattr(self.collator, "truncation_mode") else None

    def items(self) -> Iterator[Any]:
        """In the data's own order, so that no sampler is drawn from."""
        data: Any = self.data
        is_indexed = hasattr(data, "__len__") and not hasattr(data, "__iter__")
        yield from (data[index] for index in range(len(data))) if is_indexed else data


def is_trainer(given: object) -> bool:
    return hasattr(given, "train_dataset") and hasattr(given, "data_collator")


def source_of(given: Any) -> Source:
    if is_trainer(given):
        return _of_trainer(given)
    if hasattr(given, "collate_fn") and hasattr(given, "dataset"):
        is_batched = getattr(given, "batch_sampler", None) is not None
        size = given.batch_size or getattr(given.batch_sampler, "batch_size", None) or 8
        collator = given.collate_fn if is_batched else None
        return Source(given.dataset, collator, size)
    if isinstance(given, Mapping):
        split = given["train"] if "train" in given else next(iter(given.values()))
        return Source(split)
    return Source(given.to_dict("records") if hasattr(given, "iterrows") else given)


def _of_trainer(trainer: Any) -> Source:
    if trainer.train_dataset is None:
        raise TokvizError("This trainer has no train_dataset: give it one, or pass the data and the tokenizer.")
    collator, processor = trainer.data_collator, trainer.processing_class
    return Source(
        trainer.train_dataset,
        collator,
        trainer.args.per_device_train_batch_size,
        kept_columns(trainer) if trainer.args.remove_unused_columns else None,
        getattr(processor, "tokenizer", processor) or getattr(collator, "tokenizer", None),
        trainer.model,
        {"chat_template": getattr(trainer, "chat_template", None)},
    )
