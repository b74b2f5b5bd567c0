"""Files and texts that a command is given, with - for standard input."""

import sys
from pathlib import Path

from tokviz.decoding import read_text
from tokviz.errors import TokvizError
from tokviz.wording import visible


def read_bytes(path: Path) -> bytes:
    """A file's content, or standard input for `-`."""
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise TokvizError(
            f"{visible(str(path))} cannot be read ({error.strerror}): check the path, or pipe it in with -."
        ) from None


def read_file(path: Path) -> tuple[str, str]:
    """A file's text, and its name for a sentence."""
    name = "standard input" if str(path) == "-" else path.name
    return read_text(read_bytes(path), name), name


def read_texts(given: list[str]) -> list[str]:
    """The texts of a command line, with standard input in place of `-`."""
    if not given:
        raise TokvizError("Give a checkpoint and then a text, or - to read the text from stdin.")
    if "-" not in given:
        return given
    piped = read_text(read_bytes(Path("-")), "Standard input")
    return [piped if text == "-" else text for text in given]
