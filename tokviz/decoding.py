"""Turning bytes into text."""

import codecs
from collections.abc import Collection

from tokviz.errors import TokvizError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# chardet scores no more than this. Given more, it would name an encoding for bytes that it has not weighed.
_SCORED_BYTES = 2**14
# The share of the best confidence that an encoding needs. Between two languages, a text's ASCII moves the scores too.
_SHARE_IN_ONE_LANGUAGE, _SHARE_BETWEEN_LANGUAGES = 0.95, 0.75


def detect_encoding(start: bytes, among: Collection[str] = UNICODE) -> str | None:
    """The encoding of the text that starts so, or None for what is no text.

    In doubt it is UTF-8, since that refuses foreign bytes where a code page would misread them.
    """
    import chardet

    # All encodings are ranked, because chardet forces any text into one of a shorter list.
    ranking = chardet.detect_all(start, max_bytes=_SCORED_BYTES, ignore_threshold=True, no_match_encoding="utf-8")
    best = ranking[0]
    for each in ranking:
        name = codecs.lookup(each["encoding"] or "ascii").name
        share = _SHARE_IN_ONE_LANGUAGE if each["language"] == best["language"] else _SHARE_BETWEEN_LANGUAGES
        if name in among and each["confidence"] >= share * best["confidence"]:
            return name if name in UNICODE or not _is_mostly_utf8(start) else "utf-8"
    return "utf-8" if best["encoding"] or _is_mostly_utf8(start) else None


def _is_mostly_utf8(data: bytes) -> bool:
    """chardet rules UTF-8 out for one stray byte, and then is as sure of a code page as if that were right."""
    text = data.decode(errors="ignore")
    stray_bytes, beyond_ascii = len(data) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    return stray_bytes <= beyond_ascii


def read_text(data: bytes, name: str) -> str:
    """A text may be full of control characters, so nothing is refused for how it looks."""
    try:
        return data.decode(detect_encoding(data) or "utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TokvizError(f"{name} is not UTF-8 text at line {line:,}: save it as UTF-8.") from None
