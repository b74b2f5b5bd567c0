"""What a checkpoint's processor writes in place of each picture. The processor itself is asked, with blank pictures."""

import copy
import inspect
import re
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import LRUCache

from tokviz.case import Case, limits
from tokviz.case.pixels import PIXELS, pixels_in
from tokviz.errors import TokvizError, first_line
from tokviz.wording import listing, quote

# Width and height.
Size = tuple[int, int]
# Arguments that some processors pass to their tokenizer unasked.
_IMPLIED = ("add_special_tokens", "padding", "padding_side", "truncation", "max_length", "pad_to_multiple_of")
# Outside these, a length in pixels makes more tiles than memory holds.
_EDGES = range(14, 4097)
_CHARACTERS_KEPT = 20_000_000


class Processed(NamedTuple):
    # What the tokenizer was called with.
    text: str
    arguments: Mapping[str, Any]
    # False where the processor makes ids in another way too.
    is_all_text: bool
    # For each picture, the rows and columns of its tokens, where the output tells them.
    grids: tuple[tuple[int, int], ...]
    # That of pixel_values.
    shape: tuple[int, ...] = ()


class Processor:
    def __init__(self, processor: Any) -> None:
        tokenizer, self._processor = processor.tokenizer, copy.copy(processor)
        self._processor.tokenizer = None
        self.class_name = type(processor).__name__
        # What a template writes for a picture, and the token that the model puts the picture's features in place of.
        self.placeholder = str(processor.image_token)
        self.token = str(getattr(tokenizer, "image_token", None) or self.placeholder)
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._known: LRUCache[Any, Processed] = LRUCache(_CHARACTERS_KEPT, lambda each: len(each.text) + 500)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_known")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    @property
    def settings(self) -> dict[str, Any]:
        """Those of its image processor."""
        return dict(self._processor.image_processor.to_dict())

    @property
    def setting_names(self) -> set[str]:
        """All that its image processor takes, whether the checkpoint sets them or not."""
        images = self._processor.image_processor
        return {*getattr(getattr(images, "valid_kwargs", None), "__annotations__", ()), *vars(images)}

    def run(self, borrow: Any, text: str, sizes: tuple[Size, ...], kwargs: Mapping[str, Any]) -> Processed:
        """`borrow` lends the tokenizer."""
        key = text, sizes, repr(kwargs)
        with self._lock:
            known = self._known.get(key)
        if known is None:
            self._check(kwargs)
            with borrow() as tokenizer:
                known = self._call(_Spy(tokenizer), text, sizes, kwargs)
            with self._lock:
                if len(known.text) < _CHARACTERS_KEPT // 2:
                    self._known[key] = known
        return known

    def _call(self, spy: "_Spy", text: str, sizes: tuple[Size, ...], kwargs: Mapping[str, Any]) -> Processed:
        from PIL import Image

        processor = copy.copy(self._processor)
        processor.tokenizer = spy
        try:
            images = [[Image.new("RGB", size) for size in sizes]] if sizes else None
            output = processor(text=[text], images=images, **copy.deepcopy(dict(kwargs)))
        except Exception as error:  # A processor can raise anything.
            what = (
                f"a picture of {listing(f'{width:,} × {height:,}' for width, height in sizes)}"
                if sizes
                else "this chat"
            )
            remedy: dict[str, Any] = {"processor_kwargs": None} if kwargs else {}
            advice = "check processor_kwargs and the size" if kwargs else "change it"
            raise TokvizError(f"The processor refuses {what} ({first_line(error)}): {advice}.", **remedy) from error
        given, arguments, ids = spy.calls[-1] if spy.calls else ([text], {}, None)
        merge = getattr(processor.image_processor, "merge_size", None) or 1
        grids = tuple(
            (int(rows) // merge, int(columns) // merge) for _, rows, columns in output.get("image_grid_thw", ())
        )
        given = given if isinstance(given, str) else given[0]
        is_all_text = isinstance(given, str) and ids == _listed(output["input_ids"])
        implied = {key: arguments[key] for key in _IMPLIED if arguments.get(key) is not None}
        shape = tuple(pixels_in(output.get(PIXELS))["shape"])
        return Processed(given if is_all_text else text, implied, is_all_text, grids, shape)

    def _check(self, kwargs: Mapping[str, Any]) -> None:
        """The library only logs a name that it does not know, and allocates whatever size it is given."""
        nested = kwargs.get("images_kwargs")
        flat = {key: value for key, value in kwargs.items() if key != "images_kwargs" or not isinstance(nested, dict)}
        flat |= nested if isinstance(nested, dict) else {}
        known = self.setting_names
        known |= inspect.signature(self._processor.__call__).parameters.keys() - {"text", "images", "videos", "audio"}
        for key in flat:
            if key in Case.model_fields or key not in known:
                advice = "set it in the case itself" if key in Case.model_fields else "remove it"
                raise TokvizError(
                    f"processor_kwargs has {quote(key)}, which is no setting of this checkpoint's pictures: {advice}.",
                    processor_kwargs=None,
                )
        if fault := next(outsized(flat, self.settings), None):
            raise TokvizError(f"In processor_kwargs, {fault}: change it.", processor_kwargs=None)


def outsized(settings: Mapping[str, Any], usual: Mapping[str, Any], outer: str = "") -> Iterator[str]:
    """The settings that would take too much memory. Some processors give an area where others give an edge."""
    for key, value in settings.items():
        name, before = f"{outer}{key}", usual.get(key)
        if isinstance(value, Mapping):
            yield from outsized(value, before if isinstance(before, Mapping) else {}, f"{name}.")
        elif type(value) in (int, float) and value != before:
            is_area = "pixels" in name or (isinstance(before, int) and before not in _EDGES and before > _EDGES.start)
            is_area = is_area or any(isinstance(each, int) and each >= _EDGES.stop for each in usual.values() if outer)
            least = _EDGES.start if re.search("edge|height|width|(image|crop|^)_?size$", name) else 0
            most = limits.PIXELS if is_area else _EDGES.stop - 1
            if not least <= value <= most:
                yield f"{name} is {value:,}, and it must be from {least} to {most:,}"


def takes_pictures(processor: Any) -> bool:
    return all(getattr(processor, name, None) is not None for name in ("image_processor", "tokenizer", "image_token"))


@dataclass
class _Spy:
    """A tokenizer that notes each call: its text, its arguments and the ids that it gave."""

    _tokenizer: Any

    def __post_init__(self) -> None:
        self.calls: list[tuple[Any, dict[str, Any], Any]] = []

    def __call__(self, text: Any, **arguments: Any) -> Any:
        # Whether the row is cut or padded is the case's to say.
        output = self._tokenizer(text, **arguments | {"padding": False, "truncation": False, "verbose": False})
        self.calls.append((text, arguments, copy.deepcopy(_listed(output["input_ids"]))))
        return output

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tokenizer, name)


def _listed(ids: Any) -> Any:
    return ids.tolist() if hasattr(ids, "tolist") else ids
