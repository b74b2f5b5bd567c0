"""One data file: its format, and its unpacked bytes."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, NamedTuple, cast

from tokviz.case import limits
from tokviz.case.pictures import Folder
from tokviz.errors import TokvizError, first_line
from tokviz.wording import quote

FORMATS = {
    ".csv": "CSV", ".tsv": "TSV", ".tab": "TSV", ".jsonl": "JSONL", ".ndjson": "JSONL", ".json": "JSON",
    ".parquet": "Parquet", ".pq": "Parquet", ".arrow": "Arrow", ".feather": "Arrow", ".xlsx": "XLSX",
    ".xlsm": "XLSX", ".txt": "text", ".text": "text", ".conll": "CoNLL", ".zip": "ZIP",
}  # fmt: skip
KNOWN = "CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or plain text"
# A compression, or the number of a shard as in "part-0.c000".
_NO_FORMAT = re.compile(r"(?:\.(?:gz|gzip|snappy|zstd?|xz|bz2|c?\d+))+$")
_JSON_START = rb"(?:\xef\xbb\xbf)?\s*"
# For a file whose name does not tell. The first that fits is taken.
_STARTS = {
    "Parquet": rb"PAR1\x15",
    "Arrow": rb"ARROW1\0|\xff{4}",
    "XLSX": rb"PK\x03\x04.{26}(?:\[Content_Types]|_rels/|docProps/|xl/)",
    "ZIP": rb"PK\x03\x04",
    "JSONL": _JSON_START + rb'(?:\{\s*"[^"]*"\s*:|\[\s*\{\s*"(?:role|from|content|value)")',
    "JSON": _JSON_START + rb'\[\s*(?:\{\s*"[^"]*"\s*:|"(?:[^"\\]|\\.)*"\s*,\s*")',
}
RECORDING_START = re.compile(_JSON_START + rb'\{\s*"tokviz_recording"\s*:')
_START_BYTES = 4096


class LeftOut(NamedTuple):
    """Something in the data that is not measured."""

    what: str
    why: str
    # Whether it may hold rows that were meant to be read.
    may_be_rows: bool = False


MEDIA_FILE = LeftOut("media file", "no text")


@dataclass
class DataFile:
    name: str
    source: Path | zipfile.Path | bytes
    # For a file that was found in a folder and is not read. `what` is the kind of file, as in "jpg file".
    left_out: LeftOut | None = None
    # The split that `datasets` saved it under.
    split: str | None = None
    # Whether it came through a pipe, and `source` is only a copy.
    is_piped: bool = False

    @property
    def folder(self) -> Folder:
        """Where the paths in it start. An upload has no such place, unless it is an archive."""
        if isinstance(self.source, bytes):
            return None
        return Path() if self.is_piped else cast(Folder, self.source.parent)

    @cached_property
    def format(self) -> str:
        suffix = suffix_of(self.name)
        if suffix and suffix not in FORMATS:
            raise TokvizError(f"{quote(self.name)} is a {suffix[1:]} file, which is not read as data: give {KNOWN}.")
        if self.start.startswith(b"version https://git-lfs."):
            raise TokvizError(f"{quote(self.name)} is a Git LFS pointer, not the data: fetch it with `git lfs pull`.")
        if RECORDING_START.match(self.start):
            raise TokvizError(
                f"{quote(self.name)} is a recording, with its own tokenizer: run tokviz audit on it alone."
            )
        if FORMATS.get(suffix, "text") != "text":
            return FORMATS[suffix]
        return next((name for name, start in _STARTS.items() if re.match(start, self.start, re.DOTALL)), "text")

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_START_BYTES)

    @property
    def stamp(self) -> tuple[int, int] | None:
        """It changes when the file on disk does."""
        try:
            return ((now := self.source.stat()).st_size, now.st_mtime_ns) if isinstance(self.source, Path) else None
        except OSError:
            return 0, 0

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else (self.stamp or (0,))[0]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Whatever a reader raises inside becomes a sentence about this file."""
        from xopen import xopen

        with (
            self.blamed(),
            io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb") as raw,
            xopen(raw, "rb", threads=0) as stream,
        ):
            yield stream

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except TokvizError:
            raise
        except Exception as error:  # The readers' errors share no base class.
            raise TokvizError(
                f"{quote(self.name)} cannot be read as {FORMATS.get(suffix_of(self.name), 'data')} "
                f"({first_line(error)}): check that it is whole, and that its name ends as its format does."
            ) from error

    def row_too_long(self) -> TokvizError:
        return TokvizError(
            f"A row of {quote(self.name)} is over the limit of {limits.ROW_CHARACTERS:,} characters: "
            "give each text a line or a row of its own."
        )


def suffix_of(name: str) -> str:
    return PurePath(_NO_FORMAT.sub("", name.lower())).suffix
