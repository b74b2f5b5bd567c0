"""Data files: finding them, and opening them."""

import glob
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, cast

from tokviz.case import limits
from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError, first_line
from tokviz.wording import quote, unquoted

FORMATS = {
    ".csv": "CSV", ".tsv": "TSV", ".tab": "TSV", ".jsonl": "JSONL", ".ndjson": "JSONL", ".json": "JSON",
    ".parquet": "Parquet", ".pq": "Parquet", ".arrow": "Arrow", ".feather": "Arrow", ".xlsx": "XLSX",
    ".xlsm": "XLSX", ".txt": "text", ".text": "text", ".conll": "CoNLL",
}  # fmt: skip
KNOWN = "CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or plain text"
# What lies beside the data in a folder: the bookkeeping of `datasets`, an open workbook's lock, and notes.
_NOT_DATA = (".", "~$", "cache-", "dataset_info", "dataset_dict.json", "state.json", "readme", "license", "__macosx")


@dataclass
class DataFile:
    name: str
    source: Path | bytes
    _raw: IO[bytes] | None = None

    @property
    def format(self) -> str:
        suffix = _suffix(self.name)
        if suffix and suffix not in FORMATS:
            raise TokvizError(f"{quote(self.name)} is a {suffix[1:]} file, which is not read as data: give {KNOWN}.")
        return FORMATS.get(suffix, "text")

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    @property
    def stamp(self) -> tuple[int, int] | None:
        """It changes when the file on disk does."""
        try:
            return None if isinstance(self.source, bytes) else ((now := self.source.stat()).st_size, now.st_mtime_ns)
        except OSError:
            return 0, 0

    @property
    def position(self) -> int:
        """How far the newest reader has come."""
        return self.size if self._raw is None or self._raw.closed else self._raw.tell()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Whatever a reader raises inside becomes a sentence about this file."""
        try:
            with io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb") as raw:
                self._raw = raw
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if self.name.lower().endswith(".gz") else raw
        except TokvizError:
            raise
        except Exception as error:  # The readers' errors share no base class.
            raise TokvizError(
                f"{quote(self.name)} cannot be read as {self.format} ({first_line(error)}): "
                "check that it is whole, and that its name ends as its format does."
            ) from error

    def row_too_long(self) -> TokvizError:
        return TokvizError(
            f"A row of {quote(self.name)} is over the limit of {limits.ROW_CHARACTERS:,} characters: "
            "give each text a line or a row of its own."
        )


def find_files(typed: str, policy: Policy) -> list[DataFile]:
    """The file at a path, the data files under a folder, or those that a glob matches."""
    if policy.is_guest:
        raise TokvizError("This server opens no paths: upload the file instead.")
    name = unquoted(typed)
    try:
        path = Path(name).expanduser()
        if path.is_file():
            return [DataFile(path.name, path)]
        matches = [path] if path.is_dir() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = [file for match in matches for file in _data_files(match)]
    except (OSError, ValueError, RuntimeError) as error:
        raise TokvizError(f"{quote(name, 100)} cannot be read ({first_line(error)}): check the path.") from None
    if not matches:
        raise TokvizError(f"There is no file or folder {quote(name, 100)}: check the path.")
    if not found:
        raise TokvizError(f"{quote(name, 100)} holds no data files: give {KNOWN}.")
    return [DataFile(str(file.relative_to(path) if path.is_dir() else file), file) for file in dict.fromkeys(found)]


def _data_files(path: Path) -> list[Path]:
    root = path if path.is_dir() else path.parent
    return [
        file
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if _suffix(file.name) in FORMATS
        and not any(part.lower().startswith(_NOT_DATA) for part in file.relative_to(root).parts)
        and file.is_file()
    ]


def _suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix
