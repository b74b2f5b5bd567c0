"""A case inside a URL: its JSON, deflated, in URL-safe base64."""

import base64
import json
import zlib

from tokviz.case import limits
from tokviz.case.model import Case
from tokviz.errors import TokvizError

PARAMETER = "case"
# The path of a case file that the app opens with. A case that is too large for a link comes this way.
CASE_VARIABLE = "TOKVIZ_CASE"
# Likewise for a recording. The names of a recording's checkpoints start with the prefix.
RECORDING_VARIABLE = "TOKVIZ_OPENED_RUN"
RECORDED = "recording:"


def to_link(case: Case, address: str) -> str:
    """The URL that reopens `case` in the app at `address`."""
    names = case.checkpoint, case.model or "", *(other.checkpoint for other in case.compare or ())
    if any(name.startswith(RECORDED) for name in names):
        raise TokvizError(
            "A link cannot carry a recorded tokenizer: share the file of tokviz run --save, "
            "or export the views as HTML."
        )
    if any(name.startswith("upload:") for name in names):
        raise TokvizError("A link cannot carry uploaded files: share a Hub name, or export the views as HTML.")
    text = json.dumps(case.to_dict(), ensure_ascii=False, separators=(",", ":"))
    packed = base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")
    link = f"{address}?{PARAMETER}={packed}"
    if len(link) > limits.LINK_CHARACTERS:
        raise TokvizError(
            f"This case needs a link of {len(link):,} characters, over the limit of {limits.LINK_CHARACTERS:,}: "
            "share it as a case file."
        )
    return link


def from_link(packed: str) -> Case:
    """The case in the value of a link's `case` parameter."""
    try:
        # Deflate expands at most 1,032 times, so the cap on a link's length also caps what it unpacks to.
        data = json.loads(zlib.decompress(base64.urlsafe_b64decode(packed[: limits.LINK_CHARACTERS] + "==")))
    except (ValueError, zlib.error, RecursionError):
        raise TokvizError("This link is damaged or was cut short: ask for it again, or for the case file.") from None
    return Case.from_dict(data)
