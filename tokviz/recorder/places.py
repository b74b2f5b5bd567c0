"""Where in the user's own code a call was made."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from types import FrameType

# Known by name too, since any of them may be installed from a clone.
_LIBRARIES = {"accelerate", "datasets", "peft", "sentence_transformers", "torch", "transformers", "trl", "tokviz"}
_INSTALLED = {"site-packages", "dist-packages"}
_STANDARD = PurePath(os.__file__).parent
_RECORDER = PurePath(__file__).parent


def callers(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    """The frames outside the recorder, from the innermost, each with its line."""
    while frame:
        if not _is_ours(frame):
            yield frame, frame.f_lineno
        frame = frame.f_back


def hide_the_recorder(error: BaseException) -> None:
    """The traceback is to read as it does without tokviz."""
    entries, entry = [], error.__traceback__
    while entry:
        entries += [] if _is_ours(entry.tb_frame) else [entry]
        entry = entry.tb_next
    for outer, inner in zip(entries, [*entries[1:], None]):
        outer.tb_next = inner
    error.__traceback__ = entries[0] if entries else None


def _is_ours(frame: FrameType) -> bool:
    return PurePath(frame.f_code.co_filename).parent == _RECORDER


def is_the_users(frame: FrameType) -> bool:
    file = PurePath(frame.f_code.co_filename)
    is_library = str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES
    is_generated = file.name.startswith(("<frozen", "<eval_with_key", "<torch"))
    return not (is_library or is_generated or _INSTALLED & set(file.parts) or file.is_relative_to(_STANDARD))


def place_of(frames: Iterable[tuple[FrameType, int]], home: str) -> str | None:
    """ "train.py:41". Where a library's own script is run, the line of that script."""
    frames = list(frames)
    mine = [each for each in frames if is_the_users(each[0])]
    scripts = [each for each in frames if each[0].f_globals.get("__name__") == "__main__"]
    for frame, line in mine or scripts:
        file = PurePath(frame.f_code.co_filename)
        script = PurePath(getattr(sys.modules.get("__main__"), "__file__", None) or "").parent
        roots = [PurePath(home), script] if mine else [file.parent]
        root = next((each for each in roots if file.is_relative_to(each)), None)
        return f"{(file.relative_to(root) if root else file).as_posix()}:{line}"
    return None
