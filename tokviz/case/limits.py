"""How much one case may ask for. Beyond these sizes the library takes gigabytes or aborts the process."""

from tokviz.errors import TokvizError

INPUTS = 1_024
CHARACTERS = 1_000_000
CELLS = 4_000_000
TEMPLATE_SECONDS = 5
# Of one picture. A processor scales a long thin one up until its short side is long enough.
PIXELS = 64_000_000
ASPECT_RATIO = 200
# Room for every field of a batch at the limit of cells, as Python prints it.
PRINTED_CHARACTERS = 200_000_000
# Also the most that a guest may have the server download for one tokenizer.
UPLOAD_BYTES = 200 * 2**20
GUEST_CACHE_BYTES = 2 * 2**30
# One row of a data file. Tokenizing takes about a hundred bytes for each character.
ROW_CHARACTERS = 10_000_000
# Steps grow with the square of a word's length: the first limit is for one word, the second for `tokviz explain`.
REPLAYED_CHARACTERS = 500
EXPLAINED_CHARACTERS = 20_000
# Proxies and servers refuse longer addresses, though loopback does not.
LINK_CHARACTERS = 8_000


def check_characters(total: int) -> None:
    if total > CHARACTERS:
        raise TokvizError(f"This case has {total:,} characters, over the limit of {CHARACTERS:,}: shorten the texts.")
