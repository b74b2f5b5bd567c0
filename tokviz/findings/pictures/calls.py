"""What only a real call shows about its pictures: the library's own refusal, or that none were passed."""

import re
from collections.abc import Iterable

from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Finding, Fix
from tokviz.findings.pictures.counts import CALL_THE_PROCESSOR, KEEP_WHOLE, ONE_FOR_EACH
from tokviz.findings.registry import reports

_OF_PICTURES = re.compile("pixel|image|patches|embeds|encoder_outputs")
_SAME_SETTINGS = Fix(
    "Use the model's own processor",
    advice="Its patch_size and its number of tokens for a picture must be those that the model has.",
)


def refusal_in(message: str) -> Finding | None:
    """For an error in which the library says what it counted."""
    if "Mismatch in `image` token count" in message:
        return cut_refused()
    if re.search("same as the number of images|tokens in the text but no images|image tokens but received", message):
        return placeholders_refused()
    return _features_refused() if "Image features and image tokens do not match" in message else None


@reports("image-tokens-mismatch", "error", "data set")
def cut_refused() -> Fault:
    """A processor raises because truncation cuts into the image tokens.

    Fix: no truncation.
    """
    return Fault("Truncation cuts into the image tokens.", "The processor raises on that.", fixes=(KEEP_WHOLE,))


@reports("image-tokens-mismatch", "error", "data set")
def placeholders_refused() -> Fault:
    """A processor raises on more or fewer placeholders than pictures.

    Fix: one for each.
    """
    detail = "The processor raises unless each picture has one."
    return Fault("There are more or fewer placeholders than pictures.", detail, fixes=(ONE_FOR_EACH,))


@reports("image-tokens-mismatch", "error", "data set")
def _features_refused() -> Fault:
    """A model raises because the image tokens are not as many as its features.

    Fix: whole rows from the model's own processor.
    """
    return Fault(
        "The model makes another number of features from the pictures than there are image tokens.",
        "The tokens may have been cut, or come from a tokenizer alone or from another model's processor.",
        fixes=(KEEP_WHOLE, CALL_THE_PROCESSOR, _SAME_SETTINGS),
    )


@reports("pictures-not-passed", "warning", "data set")
def pictures_not_passed(batch: Batch, names: Iterable[str]) -> Fault | None:
    """A batch on its way to the model has image tokens and no pixels.

    Fix: pass all that the processor gives.
    """
    rows = [number for number, row in enumerate(batch.rows) if batch.checkpoint.image_id in row.distinct_ids]
    if not rows or any(_OF_PICTURES.search(str(name)) for name in names):
        return None
    return Fault(
        "The batch has image tokens, and no pixel_values.",
        "The model does not raise on that. Unless it gets the pictures in another way, it never sees them.",
        tuple((number, 0, len(batch.rows[number])) for number in rows),
        (Fix("Pass the pictures", advice="Give the model every field that the processor returns."),),
    )
