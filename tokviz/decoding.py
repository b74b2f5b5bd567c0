"""Turning bytes into text."""

import codecs
import io
import re
from collections.abc import Collection
from typing import IO

from tokviz.errors import TokvizError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ONE_BYTE = ("cp1252", "cp1251", "cp1253")
# Those that a data file is read in without being asked for, with the confidence that chardet must have in each.
# English with a few curly quotes scores next to nothing in any encoding, so cp1252 has only to come first.
CODE_PAGES = {"cp1252": 0, "cp1251": 0.2, "cp1253": 0.2, "gb18030": 0.15, "big5": 0.15, "cp932": 0.15, "cp949": 0.15}
# chardet forces any text into an encoding that it is offered, so it is offered these too, and they are refused.
_LOOK_ALIKES = (
    "cp1250", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "cp850", "mac-roman", "koi8-r", "euc-jp",
    "iso8859-2", "iso8859-5", "iso8859-7",
)  # fmt: skip
# chardet scores no more than this.
_SCORED_BYTES = 2**14
_BLOCK_BYTES = 2**22
_NEIGHBOURS = 5
_WORD = re.compile(rb"[^\x00- ]+")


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

    offered = (*UNICODE, *CODE_PAGES, *_LOOK_ALIKES)
    guess = chardet.detect(
        sample, max_bytes=_SCORED_BYTES, compat_names=False, include_encodings=offered, no_match_encoding="utf-8"
    )
    if guess["encoding"] is None:
        return None if b"\0" in start else "utf-8"
    if (name := codecs.lookup(guess["encoding"]).name) in UNICODE:
        return name
    text = sample.decode(name, "replace")
    # Code pages overlap: German is the same in cp1250 as in cp1252.
    name = next((name for name in among if sample.decode(name, "replace") == text), "utf-8")
    is_sure = name in CODE_PAGES and guess["confidence"] > CODE_PAGES[name]
    # chardet rules UTF-8 out for one stray byte, and a code page of one byte would read the rest without an error.
    return name if is_sure and not (has_utf8 and name in _ONE_BYTE) else "utf-8"


def _beyond_ascii(start: bytes, stream: IO[bytes]) -> tuple[bytes, bool]:
    """A sample of the lines that are not ASCII, empty if all are UTF-8, and whether any of them is."""
    sample: dict[bytes, None] = {}
    size, verdicts = 0, set()
    while block := start + stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
        start = b""
        for line in [block] if block.isascii() or (size > _SCORED_BYTES and _is_utf8(block)) else block.splitlines():
            if line.isascii():
                continue
            verdicts.add(_is_utf8(line))
            if size <= _SCORED_BYTES and line not in sample:
                sample[line] = None
                size += len(line)
    if False not in verdicts:
        return b"", True
    words = _WORD.findall(b" ".join(sample))
    # All the English around a foreign word would outvote it, or push it out of what is scored.
    places = [at for at, word in enumerate(words) if not word.isascii()]
    phrases = dict.fromkeys(b" ".join(words[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]) for at in places)
    # A letter alone tells nothing: Italian's "è" is Russian's "и".
    foreign = dict.fromkeys(words[at] for at in places if len(words[at]) > 1)
    return b" ".join([*foreign, *phrases]), True in verdicts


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
