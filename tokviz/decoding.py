"""Turning bytes into text."""

import codecs
from collections.abc import Sequence

from tokviz.errors import TokvizError

UNICODE = ("utf-32", "utf-16", "utf-16-le", "utf-16-be", "utf-8-sig", "utf-8")


def detect_encoding(data: bytes, among: Sequence[str] = UNICODE) -> str | None:
    """The encoding that fits best, or the last where none does. None where the bytes look like no text at all."""
    import chardet

    found = chardet.detect(data, include_encodings=among, no_match_encoding=among[-1], max_bytes=len(data) + 1)
    return found["encoding"] and codecs.lookup(found["encoding"]).name


def read_text(data: bytes, name: str) -> str:
    """A text may be full of control characters, so nothing is refused for how it looks."""
    try:
        return data.decode(detect_encoding(data) or "utf-8")
    except UnicodeDecodeError:
        raise TokvizError(f"{name} is not UTF-8 text: save it as UTF-8.") from None
