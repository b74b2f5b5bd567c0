"""Turning bytes into text."""

import codecs
import io
import re
from collections.abc import Collection
from typing import IO

from tokviz.errors import TokvizError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ONE_BYTE = ("cp1252", "cp1251", "cp1253")
# Those that a data file is read in without being asked for.
CODE_PAGES = (*_ONE_BYTE, "gb18030", "big5", "cp932", "cp949")
# chardet forces any text into an encoding that it is offered, so it is offered these too, and they are refused.
_OFFERED = (
    *UNICODE, *CODE_PAGES, "cp1250", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "cp850", "cp866", "mac-roman",
    "koi8-r", "euc-jp", "iso8859-2", "iso8859-5", "iso8859-7",
)  # fmt: skip
# A sign in English, as in “20 °C”, makes a pair of bytes that fits these weakly. Their own texts fit far better.
_LEAST_CONFIDENCE = {"big5": 0.3, "cp932": 0.3, "cp949": 0.3}
# chardet scores no more than this, so it must not be spent on ASCII. Colour codes would make it say "binary".
_SCORED_BYTES = 2**14
_UNTELLING = re.compile(rb"\x1b|(?<=[\0-\x7f]{40})[\0-\x7f]+(?=[\0-\x7f]{40})")
_BLOCK_BYTES = 2**22


def detect_encoding(stream: IO[bytes], among: Collection[str] = UNICODE) -> str | None:
    """The encoding of a text, or None for what is no text.

    In doubt it is UTF-8, since that refuses foreign bytes where a code page would misread them.
    """
    start = stream.read(_SCORED_BYTES)
    # UTF-16 has zero bytes, and cannot be split into lines before it is decoded.
    sample, has_utf8 = (start, False) if b"\0" in start else _beyond_ascii(start, stream)
    if not sample:
        return "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"

    import chardet

    guess = chardet.detect(sample, compat_names=False, include_encodings=_OFFERED, no_match_encoding="utf-8")
    if guess["encoding"] is None:
        return None if b"\0" in start else "utf-8"
    if (name := codecs.lookup(guess["encoding"]).name) in UNICODE:
        return name
    if guess["confidence"] < _LEAST_CONFIDENCE.get(name, 0):
        return "utf-8"
    # Code pages overlap: curly quotes are the same in cp1250 as in cp1252.
    text = sample.decode(name, "replace")
    name = next((each for each in among if sample.decode(each, "replace") == text), "utf-8")
    # chardet rules UTF-8 out for one stray byte, and a code page of one byte would read the rest without an error.
    return "utf-8" if has_utf8 and name in _ONE_BYTE else name


def _beyond_ascii(start: bytes, stream: IO[bytes]) -> tuple[bytes, bool]:
    """The first lines that are not ASCII, or none if all are UTF-8, and whether any of them is."""
    sample, verdicts = b"", set()
    while block := start + stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
        start, is_full = b"", len(sample) > _SCORED_BYTES
        for line in [block] if block.isascii() or (is_full and _is_utf8(block)) else block.splitlines(keepends=True):
            if not line.isascii():
                verdicts.add(_is_utf8(line))
                sample += _UNTELLING.sub(b"", line) if len(sample) <= _SCORED_BYTES else b""
    return sample if False in verdicts else b"", True in verdicts


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def read_text(data: bytes, name: str) -> str:
    """A text may be full of control characters, so nothing is refused for how it looks."""
    try:
        return data.decode(detect_encoding(io.BytesIO(data)) or "utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TokvizError(f"{name} is not UTF-8 text at line {line:,}: save it as UTF-8.") from None
