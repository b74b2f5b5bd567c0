"""A data file as lines of text."""

import codecs
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from tokviz.case import limits
from tokviz.dataset.readers.files import KNOWN, DataFile
from tokviz.decoding import CODE_PAGES, UNICODE, detect_encoding
from tokviz.errors import TokvizError
from tokviz.wording import quote

# Those that a file is read in without being asked for.
ENCODINGS = ("utf-8", "utf-16", *CODE_PAGES)
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class TextFile:
    file: DataFile
    encoding: str
    is_detected: bool

    @contextmanager
    def open(self, strict: bool = True) -> Iterator[IO[str]]:
        """Unless it is `strict`, a byte that the encoding lacks comes as a lone surrogate."""
        codec = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        errors = "strict" if strict else "surrogateescape"
        with self.file.open() as stream, io.TextIOWrapper(stream, codec, errors, newline="") as text:
            try:
                yield text
            except UnicodeDecodeError:
                if not strict:
                    raise
                raise self._stray_byte() from None

    def lines(self) -> Iterator[str]:
        """The lines with their endings. A stray byte disproves a detected encoding, and costs a given one its row."""
        with self.open(strict=self.is_detected) as text:
            for line in iter(partial(text.readline, limits.ROW_CHARACTERS), ""):
                if len(line) == limits.ROW_CHARACTERS:
                    raise self.file.row_too_long()
                yield line

    def _stray_byte(self) -> TokvizError:
        lines = enumerate(replace(self, is_detected=False).lines(), 1)
        number = next((number for number, line in lines if _ESCAPED_BYTE.search(line)), 1)
        return TokvizError(
            f"Line {number:,} of {quote(self.file.name)} is not {self.encoding.upper().removesuffix('-SIG')}: mend it, "
            "or give the file's encoding, as with --encoding cp1252."
        )


def as_text(file: DataFile, encoding: str | None, among: Collection[str] = (*UNICODE, *CODE_PAGES)) -> TextFile:
    """In the given encoding, or else in the one that the file shows."""
    if encoding:
        return TextFile(file, encoding, is_detected=False)
    with file.open() as stream:
        detected = detect_encoding(stream, among)
    if detected is None:
        raise TokvizError(f"{quote(file.name)} is not text: give {KNOWN}.")
    return TextFile(file, detected, is_detected=True)
