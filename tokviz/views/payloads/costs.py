"""The settings that decide what a picture costs. The processor is tried with each, to see whether the count moves."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.processor import Processor
from tokviz.encoding import Batch
from tokviz.errors import TokvizError

# Large and wide enough to be shrunk, tiled or cropped.
_TRIED_SIZE = 1200, 600
# Every image processor has these. They change the values of pixels, or give the model a shape that it cannot take.
_COMMON = ("do_convert_rgb", "do_normalize", "do_rescale", "do_pad", "do_resize", "do_center_crop")


class Cost(TypedDict):
    name: str
    """A dot leads into a setting that has several values, as in size.longest_edge."""
    value: bool | int


class CostsPayload(TypedDict):
    settings: list[Cost]
    given: Mapping[str, object] | None
    """The case's processor_kwargs."""


def costs_payload(batch: Batch) -> CostsPayload | None:
    processor, given = batch.checkpoint.processor, batch.case.processor_kwargs
    if not (processor and any(source.chat and source.chat.media.pictures for source in batch.sources)):
        return None
    now = dict(_leaves(_flat(given)))
    settings: list[Cost] = [
        {"name": name, "value": now[name] if type(now.get(name)) is type(usual) else usual}
        for name, usual in deciding(batch.checkpoint).items()
    ]
    return {"settings": settings, "given": given or None}


def with_setting(
    processor: Processor, given: Mapping[str, Any] | None, name: str, value: bool | int
) -> dict[str, Any] | None:
    """processor_kwargs with one value changed. The library takes a setting of several values only whole."""
    kwargs, usual = _flat(given), processor.settings
    outer, _, inner = name.partition(".")
    before = kwargs[outer] if isinstance(kwargs.get(outer), Mapping) else usual.get(outer)
    kwargs[outer] = {**(before or {}), inner: value} if inner else value
    if kwargs[outer] == usual.get(outer):
        del kwargs[outer]
    return kwargs or None


@per_checkpoint
def deciding(checkpoint: Checkpoint) -> dict[str, bool | int]:
    """Each with the checkpoint's own value."""
    processor = checkpoint.processor
    if processor is None:
        return {}
    run = partial(processor.run, checkpoint.borrow, processor.placeholder, (_TRIED_SIZE,))

    def moves(name: str, value: bool | int) -> bool:
        with suppress(TokvizError):
            changed = run(with_setting(processor, None, name, value) or {})
            return changed.text.count(processor.token) != run({}).text.count(processor.token)
        return False

    switches = {name: False for name in processor.setting_names if name.startswith("do_")}
    found: dict[str, bool | int] = {}
    for name, value in sorted((switches | dict(_leaves(processor.settings))).items()):
        # Other numbers, such as the size of a patch or of a tile, are fixed by the model's weights.
        is_budget = type(value) is int and (name.startswith("size.") or (name.startswith("max_") and "." not in name))
        others = [not value] if type(value) is bool else [value // 2, value // 64] if is_budget else []
        if name not in _COMMON and any(moves(name, other) for other in others):
            found[name] = value
    return found


def _flat(given: Mapping[str, Any] | None) -> dict[str, Any]:
    kwargs = dict(given or {})
    nested: dict[str, Any] = kwargs.pop("images_kwargs") if isinstance(kwargs.get("images_kwargs"), dict) else {}
    return kwargs | nested


def _leaves(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        elif value is not None:
            yield name, value
