"""What a trainer reads, and how. Neither torch nor trl is imported for that."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from tokviz.checkpoints.loading.objects import tokenizer_in
from tokviz.checkpoints.processor import takes_pictures
from tokviz.dataset.live.sources import Source
from tokviz.dataset.live.streams import spare_stream
from tokviz.errors import TokvizError
from tokviz.internals.transformers import kept_columns
from tokviz.recorder.models import class_names

_LIBRARIES = ("transformers", "trl", "sentence_transformers")


def is_trainer(given: object) -> bool:
    return hasattr(given, "train_dataset") and hasattr(given, "data_collator")


def tokenizer_of(trainer: Any) -> Any:
    """Its processor, where that takes pictures. A trainer for sound is often given only the feature extractor."""
    held = [
        trainer.processing_class,
        *(getattr(trainer.data_collator, key, None) for key in ("processor", "tokenizer")),
    ]
    tokenizers = (getattr(each, "tokenizer", each) for each in held if each is not None)
    usable = (
        each for each in tokenizers if {"FeatureExtractionMixin", "ImageProcessingMixin"}.isdisjoint(class_names(each))
    )
    return next(chain(filter(takes_pictures, held), usable), None)


def pad_id_set_by(trainer: Any) -> int | None:
    """`train()` begins by writing the PAD id of its `processing_class` into the model's config."""
    processor = None if trainer.train_dataset is None else trainer.processing_class
    return getattr(getattr(processor, "tokenizer", processor), "pad_token_id", None)


def overrides(trainer: Any, method: str) -> bool:
    """Whether the method is the user's own."""
    return str(getattr(getattr(trainer, method), "__module__", "")).partition(".")[0] not in _LIBRARIES


def sources_of(trainer: Any) -> list[Source]:
    """A source for each of its sets, the training data first."""
    sources = [each for source in _sets(trainer) for each in _as_read(source)]
    if not sources:
        raise TokvizError("This trainer has no train_dataset: give it one, or pass the data and the tokenizer.")
    return sources


def _sets(trainer: Any) -> Iterator[Source]:
    args, settings = trainer.args, {"chat_template": getattr(trainer, "chat_template", None)}
    # TRL cuts by its own setting, and never by the tokenizer's.
    side = {"keep_start": "right", "keep_end": "left"}.get(getattr(args, "truncation_mode", ""))
    if side and side != getattr(tokenizer_in(tokenizer_of(trainer)), "truncation_side", side):
        settings["truncation_side"] = side
    columns = kept_columns(trainer) if args.remove_unused_columns else None
    sizes = {"train_dataset": args.per_device_train_batch_size, "eval_dataset": args.per_device_eval_batch_size}
    for attribute, size in sizes.items():
        given = getattr(trainer, attribute, None)
        named = {f"{attribute}[{key!r}]": given[key] for key in given} if isinstance(given, Mapping) else None
        for name, data in (named or {attribute: given}).items():
            if data is not None:
                trains = attribute == "train_dataset"
                yield Source(spare_stream(data), trainer.data_collator, size, columns, settings, trainer, name, trains)


def _as_read(source: Source) -> list[Source]:
    if hasattr(source.trainer, "reward_funcs"):
        return [_prompts(source)]
    if not hasattr(source.collator, "valid_label_columns"):
        return [source]
    # sentence-transformers tokenizes each column by itself, and drops none.
    first: Any = next(replace(source, data=spare_stream(source.data)).items(), {})
    texts = [name for name in first if isinstance(first[name], str) and name != "dataset_name"]
    alone = replace(source, collator=None, settings={})
    return [
        *(
            replace(alone, data=spare_stream(source.data), text_column=name, name=f"{source.name}[{name!r}]")
            for name in texts
        ),
        replace(source, columns=None, shows_ids=False),
    ]


def _prompts(source: Source) -> Source:
    """For a trainer that generates its own completions, as GRPO does."""
    trainer = source.trainer
    settings = source.settings | {
        "task": "generate",
        "max_new_tokens": getattr(trainer.args, "max_completion_length", None),
        "chat_template_kwargs": getattr(trainer, "chat_template_kwargs", None) or None,
    }
    gaps = [("completions and rewards", "they are made during training")]
    if getattr(trainer, "tools", None):
        gaps.append(("the tools' descriptions", "the prompts were rendered without them"))
    return replace(source, collator=None, settings=settings, text_column="prompt", gaps=tuple(gaps))
