"""What `decode` gives for each row, set against the text that went in."""

from itertools import product

import regex
from rapidfuzz.distance import Indel
from typing_extensions import TypedDict

from tokviz.encoding import Batch
from tokviz.views.pictures import image_token

# The comparison takes time that grows with the square of a text's length.
_MOST_ROWS = 32
_MOST_TOKENS = 4_000
_MOST_CHARACTERS = 30_000
_WORDS = r"[\w--\p{Han}]+|\X"

Marked = list[tuple[str, bool]]


class DecodedRow(TypedDict):
    label: str
    shortened: bool
    variants: dict[str, tuple[Marked, Marked]]
    """The text and its decoding, under a digit each for skip_special_tokens and clean_up_tokenization_spaces."""


class DecodedPayload(TypedDict):
    rows: list[DecodedRow]
    more: int
    cleansUp: bool
    imageToken: str | None


def decoded_rows(batch: Batch) -> DecodedPayload:
    rows: list[DecodedRow] = []
    image = image_token(batch)
    for number, row in enumerate(batch.rows[:_MOST_ROWS]):
        whole = " ".join(source.text for source in batch.sources if source.sample == row.sample)
        texts = {
            f"{skip:d}{clean:d}": batch.checkpoint.decode(
                row.input_ids[:_MOST_TOKENS], skip_special_tokens=skip, clean_up_tokenization_spaces=clean
            )
            for skip, clean in product((False, True), repeat=2)
        }
        shortened = len(row) > _MOST_TOKENS or len(whole) > _MOST_CHARACTERS
        compared = {
            text: difference(
                whole[: len(text) if shortened else None][:_MOST_CHARACTERS], text[:_MOST_CHARACTERS], image
            )
            for text in set(texts.values())
        }
        variants = {choice: compared[text] for choice, text in texts.items()}
        rows.append({"label": batch.row_label(number), "shortened": shortened, "variants": variants})
    return {
        "rows": rows,
        "more": len(batch.rows) - len(rows),
        "cleansUp": batch.checkpoint.facts.cleans_up,
        "imageToken": image,
    }


def difference(before: str, after: str, image: str | None = None) -> tuple[Marked, Marked]:
    """Both texts in stretches, each marked if the other text lacks it. A run of the token `image` is one word."""
    run = f"{regex.escape(image)}(?: ?{regex.escape(image)})*|" if image else ""
    old, new = (regex.findall(run + _WORDS, text, regex.V1) for text in (before, after))
    steps = Indel.opcodes(old, new)
    return (
        [("".join(old[s.src_start : s.src_end]), s.tag != "equal") for s in steps if s.src_start < s.src_end],
        [("".join(new[s.dest_start : s.dest_end]), s.tag != "equal") for s in steps if s.dest_start < s.dest_end],
    )
