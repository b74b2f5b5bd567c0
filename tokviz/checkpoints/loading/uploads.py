"""Uploaded tokenizer files, laid out as a folder."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from tokviz.case import limits
from tokviz.checkpoints.files import is_tokenizer_file, is_vocabulary_file
from tokviz.checkpoints.formats.reading import reader_by_name
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

# What a browser or a file manager appends to a second copy: "tokenizer (1).json", "config - Copy.json".
_COPY_MARK = re.compile(r"(?: ?\(\d+\)|[ _-]+copy(?: \d+)?)+(?=\.\w+$)")


def store_upload(files: Iterable[tuple[str, bytes]], earlier: Path | None = None) -> tempfile.TemporaryDirectory[str]:
    """A folder with the tokenizer files among `files`. It is deleted when the returned object is dropped.

    It also gets the files of the `earlier` upload, unless each of the two has a vocabulary of its own.
    """
    kept: dict[str, bytes] = {}
    others = []
    for given, data in files:
        name = _COPY_MARK.sub("", PurePosixPath(given.replace("\\", "/")).name.lower())
        if name in kept:
            raise TokvizError(f"The upload holds {name} twice: keep the one that belongs to this tokenizer.")
        if is_tokenizer_file(name) or reader_by_name(name):
            kept[name] = data
        else:
            others.append(quote(given))
    if not kept:
        raise TokvizError(
            f"No tokenizer file is among {listing(others)}: upload tokenizer.json, under that name, "
            "with tokenizer_config.json and config.json if you have them. A .gguf, .tiktoken or .model file "
            "or tekken.json will do too."
        )
    if earlier and not (_has_vocabulary(file.name for file in earlier.iterdir()) and _has_vocabulary(kept)):
        kept = {file.name: file.read_bytes() for file in earlier.iterdir()} | kept
    if sum(map(len, kept.values())) > limits.UPLOAD_BYTES:
        raise TokvizError(f"The upload is over the limit of {limits.UPLOAD_BYTES >> 20} MB: open it as a folder.")
    folder = tempfile.TemporaryDirectory(prefix="tokviz-upload-")
    for name, data in kept.items():
        Path(folder.name, name).write_bytes(data)
    return folder


def _has_vocabulary(names: Iterable[str]) -> bool:
    return any(is_vocabulary_file(name) or reader_by_name(name) for name in names)
