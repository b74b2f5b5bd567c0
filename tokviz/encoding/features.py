"""How many image tokens a batch's pixels need. The processor is tried on blank pictures, so no family is listed."""

from fractions import Fraction
from functools import partial
from math import prod
from typing import NamedTuple

from tokviz.case.pixels import GRIDS, PIXELS, Shape, grids_in, pixels_in, unit_of, units_in
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.encoding.batch import Batch
from tokviz.errors import TokvizError

# Of unlike proportions, so that a count which depends on more than the number of tiles shows itself.
_TRIED = ((300, 200), (90, 400), (640, 640))


class Cost(NamedTuple):
    """What the processor writes for a picture."""

    # The fewest image tokens that one of those which were tried got.
    fewest: int
    # The tokens for each tile or patch of pixel_values, and the shape of one. None where there is no such number.
    rate: Fraction | None
    unit: Shape

    @property
    def a_tile(self) -> int | None:
        return int(self.rate) if self.rate and self.rate > 1 and self.rate.denominator == 1 else None


@per_checkpoint
def picture_ids(checkpoint: Checkpoint) -> frozenset[int]:
    """The image token, and the placeholder where that is another token."""
    if checkpoint.processor is None or checkpoint.image_id is None:
        return frozenset()
    (placeholder,) = checkpoint.plain_ids([checkpoint.processor.placeholder], split_special_tokens=False)
    return frozenset([checkpoint.image_id, *(placeholder if len(placeholder) == 1 else ())])


@per_checkpoint
def cost_of(checkpoint: Checkpoint) -> Cost | None:
    """None without a processor, and for a model that takes a picture as one token."""
    if (processor := checkpoint.processor) is None:
        return None
    try:
        made = [processor.run(checkpoint.borrow, processor.placeholder, (size,), {}) for size in _TRIED]
    except TokvizError:
        return None
    tokens = [each.text.count(processor.token) for each in made]
    if min(tokens) < 2:
        return None
    shapes: list[Shape] = [list(each.shape) for each in made]
    rates = {Fraction(total, units_in(shape) or 1) for total, shape in zip(tokens, shapes, strict=True)}
    is_fixed = len(rates) == 1 and all(shape and unit_of(shape) == unit_of(shapes[0]) for shape in shapes)
    return Cost(min(tokens), rates.pop() if is_fixed else None, unit_of(shapes[0]))


def has_pixels(batch: Batch) -> bool:
    return any((batch.case.batch or {}).get(name) is not None for name in (PIXELS, GRIDS))


def tokens_needed(batch: Batch, cost: Cost) -> range | None:
    """The numbers of image tokens that suit the batch's pixels. There are several where some tiles may be padding."""
    fields = batch.case.batch or {}
    pixels, grids = pixels_in(fields.get(PIXELS)), grids_in(fields.get(GRIDS))
    shape = pixels["shape"]
    unit = unit_of(shape)
    is_usual = len(unit) == len(cost.unit) and all(a in (b, None) for a, b in zip(unit, cost.unit, strict=True))
    if grids and len(cost.unit) == 1:
        fewest = most = sum(map(prod, grids))
    elif is_usual and (units := units_in(shape)) is not None:
        most = pixels.get("tiles", units)
        fewest = shape[1] if len(shape) == 5 and "tiles" not in pixels else most
    else:
        return None
    return range(int(fewest * cost.rate), int(most * cost.rate) + 1, cost.a_tile or 1) if cost.rate else None


@per_checkpoint
def _refusals(_: Checkpoint) -> dict[tuple[int, int], bool]:
    return {}


def is_refused(checkpoint: Checkpoint, placeholders: int, pictures: int) -> bool:
    """Whether the processor raises on such unequal numbers. It is tried on the smallest that are like them."""
    shared = min(placeholders, pictures, 1)
    few = shared + (placeholders > pictures), shared + (pictures > placeholders)
    known, processor = _refusals(checkpoint), checkpoint.processor
    if processor and few not in known:
        run = partial(processor.run, checkpoint.borrow, kwargs={})
        try:
            run(f"a{processor.placeholder * few[0]}", _TRIED[: few[1]])
            known[few] = False
        except TokvizError:
            known[few] = True
    return known.get(few, False)
