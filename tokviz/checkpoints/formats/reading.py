"""Which format a file is in. To add one, write its module and give it a line here."""

from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from tokviz.checkpoints.formats import gguf, sentencepiece, tekken, tiktoken
from tokviz.checkpoints.formats.engine import Engine
from tokviz.checkpoints.formats.gguf_header import MAGIC

# It takes the file, the name to call it by, and the case's `pattern`.
Reader = Callable[[Path, str, str | None], Engine]

_READERS: dict[str, Reader] = {
    "*.gguf": gguf.read,
    "*.tiktoken": tiktoken.read,
    "*tekken*.json": tekken.read,
    "*.model": sentencepiece.read,
    "*.model.v*": sentencepiece.read,
}


def reader_by_name(name: str) -> Reader | None:
    return next((read for pattern, read in _READERS.items() if fnmatch(name.lower(), pattern)), None)


def may_hold_a_tokenizer(name: str) -> bool:
    read = reader_by_name(name)
    return gguf.holds_a_model(name) if read is gguf.read else read is not None


def reader_of(file: Path) -> Reader | None:
    """Ollama's GGUF files have no suffix, and Llama 3's tokenizer.model is in tiktoken's format."""
    with file.open("rb") as stream:
        start = stream.read(100)
    named = reader_by_name(file.name)
    if start.startswith(MAGIC):
        return gguf.read
    has_ranks = tiktoken.RANK_LINE.match(start.decode("utf-8-sig", "replace"))
    return tiktoken.read if (named or not file.suffix) and has_ranks else named
