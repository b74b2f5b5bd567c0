"""Telling an error from a batch or from data, and saying where to go with it."""

import re

from tokviz.case.logs import without_log_prefixes
from tokviz.errors import TokvizError
from tokviz.tracebacks.known import KNOWN_ERRORS, KnownError, known_in, words

_RUN = "tokviz run -- python your_script.py"
# How much of each end of a text, and of each line, is read.
_END_CHARACTERS, _LINE_CHARACTERS = 100_000, 400
# Launchers and trackers print this many lines after an error. Further up, it is something that a text quotes.
_LAST_LINES, _FIRST_LINES = 100, 5
_FEW_LINES, _FEWEST_WORDS = 8, 3
_FRAME = re.compile(
    r"""[\s│╭─|+]*(?:(?:\w+\s+)?Traceback\ \(most\ recent\ call\ last\)
    | File\ "[^"]+",\ line\ \d+ | Cell\ In\ ?\[\d+\],\ line\ \d+ | -+>\ +\d+\ )
    | [^{"]*\.cuh?:\d+:.*\ Assertion\ `""",
    re.VERBOSE,
)
_EXCEPTION = re.compile(r"(?:E\s+|\S+:\d+: )?[\w.]*[a-z](?:Error|Exception|Warning): ")


class TracebackError(TokvizError):
    """What was given for a batch or for data is an error that a program printed."""

    def __init__(self, message: str, known: list[KnownError]) -> None:
        super().__init__(message)
        self.known = known

    def __reduce__(self) -> tuple[object, ...]:
        return TracebackError, (str(self), self.known)


def refuse_traceback(text: str, name: str = "This", otherwise: str = "", is_in_app: bool = False) -> None:
    """Raise if the text is a traceback, a log that ends in one, or a library's message alone.

    `otherwise` says what to do if it is data after all. In the app, buttons lead to the examples.
    """
    ends = text if len(text) <= 2 * _END_CHARACTERS else f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    lines = [line for line in without_log_prefixes(ends.replace("\r", "\n")).split("\n") if line.strip()]
    if _is_error([line.strip()[:_LINE_CHARACTERS] for line in lines]):
        known = known_in("\n".join(lines))
    elif not (is_in_app and (known := _quoted_by(text))):
        return
    said = [f"{name} is a program's error message, not a batch or data."]
    if known:
        said.append(f"It can come from {', or from '.join(error.cause for error in known)}.")
    else:
        said.append("tokviz has no example of it, and makes no guess.")
    if known and not is_in_app:
        titles = " or ".join(f'"{error.title}"' for error in known)
        said.append(f"To see that with its fix, run tokviz serve and pick {titles} under Examples.")
    said += [otherwise, f"To see what your own model was given, run: {_RUN}"]
    raise TracebackError(" ".join(filter(None, said)), known)


def _quoted_by(text: str) -> list[KnownError]:
    """The errors of which the text is a few words. In a file, those could as well be data."""
    said = words(text) if len(text) <= _LINE_CHARACTERS else ""
    return [error for error in KNOWN_ERRORS if len(said.split()) >= _FEWEST_WORDS and said in words(error.message)]


def _is_error(lines: list[str]) -> bool:
    if any(map(_FRAME.match, (*lines[:_FIRST_LINES], *lines[-_LAST_LINES:]))):
        return True
    if lines and len(lines) <= _FEW_LINES and _EXCEPTION.match(lines[0]):
        return True
    return any(_begins_a_message(lines[at : at + 3]) for at in range(max(len(lines) - _LAST_LINES, 0), len(lines)))


def _begins_a_message(lines: list[str]) -> bool:
    """A sentence that only mentions a message is prose. The message may be wrapped onto the next lines."""
    if _EXCEPTION.match(lines[0]):
        return bool(known_in(lines[0]))
    said = words(" ".join(lines)).removeprefix("cuda error ")
    return lines[0][0] not in "{[\"'" and any(re.match(error.sign, said) for error in KNOWN_ERRORS)
