"""Which of the palette's colours a token wears, in every view."""

PALETTE_SIZE = 7


def token_colours(ids: list[int]) -> bytes:
    """A colour from each id, changed only to differ from a neighbour, so that an edit recolours nothing far away."""
    colours = bytes([id % PALETTE_SIZE for id in ids])
    # The second of two alike gets a stand-in, since its new colour must not make another such pair.
    for colour in range(PALETTE_SIZE):
        colours = colours.replace(bytes([colour, colour]), bytes([colour, _stand_in(colour + 3)]))
    for colour in range(PALETTE_SIZE):
        colours = colours.replace(bytes([_stand_in(colour), colour]), bytes([_stand_in(colour + 1), colour]))
    return colours.translate(_WITHOUT_STAND_INS)


def _stand_in(colour: int) -> int:
    return PALETTE_SIZE + colour % PALETTE_SIZE


_WITHOUT_STAND_INS = bytes(byte % PALETTE_SIZE for byte in range(256))
