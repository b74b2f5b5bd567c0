"""A rendered chat with its pictures written out, as the processor hands it to the tokenizer."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from tokviz.case import Case, Span, limits
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.processor import Processed, Processor, Size
from tokviz.encoding.chats.mends import Chat
from tokviz.errors import TokvizError
from tokviz.wording import count, quote

Run = Callable[[str, tuple[Size, ...]], Processed]
_KINDS = {"image": "picture", "audio": "sound", "video": "video", "file": "file", "document": "file"}
_BEFORE, _AFTER = "zq7qz", "zq77qz"
_TILE = re.compile(r"row_(\d+)_col_(\d+)")
# The processor holds all of a chat's pictures in memory at once.
_TRIED_TOGETHER, _MOST_TOGETHER = 3, 16
# Enough for the tokenizer to be lent as for a heavy call.
_HEAVY = 10**6


class Picture(NamedTuple):
    message: int
    # Its place in the message's content.
    part: int
    size: Size
    # All that the processor wrote for it, markers included.
    span: Span = (0, 0)
    # For each run of image tokens: the row and the column of its tile from 0, or None for one of the whole picture.
    tiles: tuple[tuple[int, int] | None, ...] = ()
    # The rows and the columns of its tokens, where each stands for one patch.
    grid: tuple[int, int] | None = None


class Uncounted(NamedTuple):
    message: int
    part: int
    # "picture", "sound", "video" or "file".
    kind: str
    why: str


@dataclass(frozen=True)
class Media:
    """What a chat holds beside text."""

    pictures: tuple[Picture, ...] = ()
    uncounted: tuple[Uncounted, ...] = ()
    # How many picture parts it has, and how many placeholders the rendered text had.
    parts: int = 0
    placeholders: int = 0
    # What the processor passes to the tokenizer unasked. None without a processor.
    arguments: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Expansion:
    """A text as the stretches between its placeholders, and what now stands before, between and after those."""

    gaps: Sequence[str]
    fillers: Sequence[str]
    placeholder: str

    @property
    def text(self) -> str:
        return "".join(each for pair in zip(self.fillers, [*self.gaps, ""], strict=True) for each in pair)

    def moved(self, span: Span) -> Span:
        """A span of the text as it was. One that takes in a placeholder takes in all of its picture."""
        starts = [0, *accumulate(len(gap) + len(self.placeholder) for gap in self.gaps[:-1])]
        growth = list(accumulate(len(filler) - len(self.placeholder) for filler in self.fillers))
        start, stop = (edge + growth[bisect_right(starts, edge) - 1] + len(self.placeholder) for edge in span)
        return start, stop

    def spans(self) -> Iterator[Span]:
        at = len(self.fillers[0])
        for gap, filler in zip(self.gaps[:-1], self.fillers[1:-1], strict=True):
            at += len(gap) + len(filler)
            yield at - len(filler), at

    def of(self, other: str) -> str:
        """Another render of the same chat, or of its start."""
        gaps = other.split(self.placeholder)
        return other if len(gaps) > len(self.gaps) else Expansion(gaps, [*self.fillers[: len(gaps)], ""], "").text


def as_the_processor_reads(chat: Chat, checkpoint: Checkpoint) -> Chat:
    """It takes OpenAI's parts for its own before it renders."""
    if not (checkpoint.processor and any(part.get("type") == "image_url" for _, _, part in _parts(chat))):
        return chat

    def as_image(part: Any) -> Any:
        return {**part, "type": "image"} if isinstance(part, dict) and part.get("type") == "image_url" else part

    return [
        {**message, "content": list(map(as_image, content))} if isinstance(content, list) else message
        for message in chat
        for content in [message.get("content")]
    ]


def uncounted_in(chat: Chat, why: str) -> Media:
    """Where no part beside the text is counted. `why` is the reason for the pictures."""
    kinds = ((message, place, kind) for message, place, part in _parts(chat) if (kind := _kind(part)))
    whys = (Uncounted(at, place, kind, why if kind == "picture" else _no_length(kind)) for at, place, kind in kinds)
    return Media(uncounted=tuple(whys))


def media_in(chat: Chat, text: str, case: Case, checkpoint: Checkpoint) -> tuple[Media, Expansion | None]:
    """`text` is what the template made of the chat."""
    processor = checkpoint.processor
    if processor is None:
        return uncounted_in(chat, checkpoint.processor_fault or "this checkpoint has no processor for pictures"), None
    found = [(message, place, part, kind) for message, place, part in _parts(chat) if (kind := _kind(part))]
    run = partial(processor.run, partial(checkpoint.borrow, size=_HEAVY), kwargs=case.processor_kwargs or {})
    sizes = {(message, place): _size(part) for message, place, part, kind in found if kind == "picture"}
    gaps = text.split(processor.placeholder)
    expansion, arguments, why_not = None, run(_BEFORE, ()).arguments if not sizes else {}, ""
    if len(gaps) - 1 != len(sizes):
        why_not = f"the chat has {count(len(gaps) - 1, 'placeholder')} for {count(len(sizes), 'picture')}"
    elif (expansion := _expansion(gaps, list(sizes.values()), run, processor, _verdicts(checkpoint), case)) is None:
        why_not = f"{processor.class_name} does not write it into the text in a way that can be followed"
    pictures = []
    for ((message, place), size), span in zip(sizes.items(), expansion.spans() if expansion else (), strict=False):
        if size and expansion:
            alone = _alone(size, run, processor)
            tiles = _tiles(expansion.text[slice(*span)], processor.token)
            pictures.append(Picture(message, place, size, span, tiles, next(iter(alone.grids), None)))
            arguments = alone.arguments
    counted = {(each.message, each.part) for each in pictures}
    uncounted = tuple(
        Uncounted(message, place, kind, _why_uncounted(part, kind, why_not))
        for message, place, part, kind in found
        if (message, place) not in counted
    )
    return Media(tuple(pictures), uncounted, len(sizes), len(gaps) - 1, arguments), expansion


@per_checkpoint
def _verdicts(_: Checkpoint) -> dict[object, bool]:
    """For each layout of pictures, whether they are written together as each is alone."""
    return {}


def _expansion(
    gaps: list[str], sizes: list[Size | None], run: Run, processor: Processor, verdicts: dict[object, bool], case: Case
) -> Expansion | None:
    """Each size is worked out once. The first chat of each layout is held against the processor's own text."""
    placeholder, known = processor.placeholder, tuple(size for size in sizes if size)
    alone = {size: _filler(_alone(size, run, processor)) for size in set(known)}
    fillers = [(alone[size] if size else placeholder) or "" for size in sizes]
    if len(known) < len(sizes):
        return Expansion(gaps, ["", *fillers, ""], placeholder) if all(alone.values()) else None

    def is_as_alone(first: int) -> bool:
        few, stop = known[first : first + _TRIED_TOGETHER], first + _TRIED_TOGETHER
        around = gaps[first : stop + 1]
        layout = tuple(map(_edges, around)), len(set(few)) > 1, repr(case.processor_kwargs)
        if layout not in verdicts:
            made, pieced = run(placeholder.join(around), few), Expansion(around, ["", *fillers[first:stop], ""], "")
            verdicts[layout] = made.is_all_text and made.text == pieced.text
        return verdicts[layout]

    if all(alone.values()) and all(map(is_as_alone, range(max(len(known) - _TRIED_TOGETHER, 0) + 1))):
        return Expansion(gaps, ["", *fillers, ""], placeholder)
    made_whole = run(placeholder.join(gaps), known) if len(known) <= _MOST_TOGETHER else None
    if not (made_whole and made_whole.is_all_text):
        return None
    return _aligned(gaps, made_whole.text, [each.count(processor.token) for each in fillers], processor)


def _edges(gap: str) -> tuple[object, ...]:
    """What a processor may go by in the text beside a picture, as when it adds a space before a word."""
    return gap.isspace(), *(each.isalnum() or each for each in (gap[:1], gap[-1:]))


def _alone(size: Size, run: Run, processor: Processor) -> Processed:
    return run(f"{_BEFORE}{processor.placeholder}{_AFTER}", (size,))


def _filler(alone: Processed) -> str | None:
    found = re.search(f"{_BEFORE}(.+){_AFTER}", alone.text, re.DOTALL)
    return found[1] if found and alone.is_all_text else None


def _aligned(gaps: list[str], text: str, tokens: list[int], processor: Processor) -> Expansion | None:
    """For a processor that adds to the text, or that writes neighbouring pictures together."""
    fillers, at = [], 0
    for number, gap in enumerate(gaps):
        start = at
        if number:  # The gap follows the last token of the picture before it.
            ends = [found.end() for found in re.finditer(re.escape(processor.token), text[at:])]
            is_joined = number < len(gaps) - 1 and not gap.strip()
            start += ends[: tokens[number - 1] if is_joined else 1][-1] if ends and tokens[number - 1] else 0
        is_last = 0 < number == len(gaps) - 1
        if (found_at := text.rfind(gap, start) if is_last else text.find(gap, start)) < 0:
            return None
        fillers.append(text[at:found_at])
        at = found_at + len(gap)
    return Expansion(gaps, [*fillers, text[at:]], processor.placeholder)


def _tiles(filler: str, token: str) -> tuple[tuple[int, int] | None, ...]:
    named = (_TILE.search(before) for before in re.split(f"(?:{re.escape(token)})+", filler)[:-1])
    return tuple(found and (int(found[1]) - 1, int(found[2]) - 1) for found in named)


def _parts(chat: Chat) -> Iterator[tuple[int, int, dict[str, Any]]]:
    for number, message in enumerate(chat):
        if isinstance(content := message.get("content"), list):
            yield from ((number, place, part) for place, part in enumerate(content) if isinstance(part, dict))


def _kind(part: Mapping[str, Any]) -> str | None:
    """Its type may be "image", "image_url" or "input_image", or it may only have a key of that name."""
    names = [str(part["type"])] if part.get("type") else [key for key in part if part[key] is not None]
    return next((kind for name in names for word, kind in _KINDS.items() if word in name.split("_")), None)


def _size(part: Mapping[str, Any]) -> Size | None:
    width, height = part.get("width"), part.get("height")
    if width is None and height is None:
        return None
    if not (type(width) is int and type(height) is int and width > 0 and height > 0):
        given = quote(f"{width} × {height}")
        raise TokvizError(f"A picture's size is {given}: give its width and its height as whole numbers from 1.")
    if width * height > limits.PIXELS or max(width, height) > limits.ASPECT_RATIO * min(width, height):
        raise TokvizError(
            f"A picture of {width:,} × {height:,} is past the limit of {limits.PIXELS:,} pixels, with one side at most "
            f"{limits.ASPECT_RATIO} times the other: give a smaller or a squarer size."
        )
    return width, height


def _why_uncounted(part: Mapping[str, Any], kind: str, why_not: str) -> str:
    if kind != "picture":
        return _no_length(kind)
    return why_not if part.get("width") else str(part.get("unread") or "it has no width and height")


def _no_length(kind: str) -> str:
    return f"tokviz does not count {'files' if kind == 'file' else kind}"
