"""Runs of image tokens, which every view draws as one, and the pictures that they stand for."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tokviz.encoding import Batch, Row, Source
from tokviz.wording import count


class ImageRun(NamedTuple):
    """Tokens `first` to `stop` of a source, which are its characters `start` to `end`."""

    first: int
    stop: int
    start: int
    end: int


@dataclass(frozen=True)
class Tile:
    first: int
    stop: int
    # Its row and its column, where the processor's output tells them.
    place: tuple[int, int] | None


@dataclass(frozen=True)
class ShownPicture:
    message: int
    size: tuple[int, int]
    # All of its tokens, with the markers around its tiles.
    first: int
    stop: int
    tiles: list[Tile]
    # The rows and the columns of its tokens, where each stands for one patch.
    grid: tuple[int, int] | None


def run_label(length: int) -> str:
    return f"image, {count(length, 'token')}"


def image_token(batch: Batch) -> str | None:
    """As it is spelled, if the batch holds it."""
    id = batch.checkpoint.image_id
    if id is None or not (batch.checkpoint.has_id(id) and any(id in each.distinct_ids for each in batch.sources)):
        return None
    return batch.checkpoint.decode([id]) or None


def pictures(batch: Batch, source: Source) -> Iterator[ShownPicture]:
    for picture in source.chat.media.pictures if source.chat and source.spans else ():
        tokens = source.tokens_in(picture.span)
        runs = [run for run in _alike(tokens, source.ids) if source.ids[run.start] == batch.checkpoint.image_id]
        places = picture.tiles if len(picture.tiles) == len(runs) else [None] * len(runs)
        tiles = [Tile(run.start, run.stop, place) for run, place in zip(runs, places, strict=True)]
        fits = picture.grid and [picture.grid[0] * picture.grid[1]] == list(map(len, runs))
        grid = picture.grid if fits else None
        yield ShownPicture(picture.message, picture.size, tokens.start, tokens.stop, tiles, grid)


def image_runs(batch: Batch, source: Source) -> list[ImageRun]:
    """A token that stands alone is left as it is, since it may be a placeholder that was never filled."""
    id = batch.checkpoint.image_id
    if id not in source.distinct_ids:
        return []
    token, runs, reached = re.escape(image_token(batch) or ""), [], 0
    for run in _alike(range(len(source.ids)), _by_picture(source)):
        if source.ids[run.start] != id or len(run) < 2:
            continue
        if source.spans:
            start, reached = source.spans[run.start][0], source.spans[run.stop - 1][1]
        elif token and (found := re.compile(f"{token}(?: ?{token}){{{len(run) - 1}}}").search(source.text, reached)):
            start, reached = found.span()
        else:
            start = reached
        runs.append(ImageRun(run.start, run.stop, start, reached))
    return runs


def folded(batch: Batch, row: Row, cells: range) -> Iterator[range]:
    """The cells one by one, but for image tokens, which stay together while their fields are the same."""
    id = batch.checkpoint.image_id
    if id not in row.distinct_ids:
        return (range(at, at + 1) for at in cells)
    runs = {
        at: (run.source, image.first)
        for run in row.runs
        for image in image_runs(batch, batch.sources[run.source])
        for token in range(max(image.first, run.first), min(image.stop, run.first + run.length))
        for at in [run.at + token - run.first]
    }
    fields = [field for field in (row.attention_mask, row.labels, row.token_type_ids) if field]
    return _alike(
        cells, [(runs[at], *(each[at : at + 1] for each in fields)) if at in runs else at for at in range(len(row))]
    )


def _by_picture(source: Source) -> list[Hashable]:
    """The ids, told apart where one picture follows another with nothing between."""
    marked: list[Hashable] = list(source.ids)
    for number, picture in enumerate(source.chat.media.pictures if source.chat else ()):
        for token in source.tokens_in(picture.span):
            marked[token] = source.ids[token], number
    return marked


def _alike(places: range, values: Sequence[object]) -> Iterator[range]:
    for _, group in groupby(places, values.__getitem__):
        run = list(group)
        yield range(run[0], run[-1] + 1)
