"""Which of the palette's colours a token wears, in every view."""

from itertools import compress, count
from operator import eq

PALETTE_SIZE = 7


def token_colours(ids: list[int]) -> list[int]:
    """A colour from each id, changed only to differ from a neighbour, so that an edit recolours nothing far away."""
    colours = [id % PALETTE_SIZE for id in ids]
    for index in list(compress(count(1), map(eq, colours, colours[1:]))):
        if colours[index] == colours[index - 1]:
            after = colours[index + 1] if index + 1 < len(colours) else None
            other = (colours[index] + 3) % PALETTE_SIZE
            colours[index] = other if other != after else (other + 1) % PALETTE_SIZE
    return colours
