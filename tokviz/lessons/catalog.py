"""The lessons on offer: tokviz's own, and those in a teacher's folder."""

import os
import shlex
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError
from tokviz.lessons.lesson import Lesson
from tokviz.lessons.names import mistakes
from tokviz.lessons.reading import read_lesson
from tokviz.wording import quote

# Set by `tokviz serve --lessons`, for the app that it starts.
LESSONS_VARIABLE = "TOKVIZ_LESSONS"
BUILT_IN = Path(__file__).parent / "built_in"


@dataclass(frozen=True)
class Catalog:
    lessons: dict[str, Lesson]
    # A sentence for each file that is no lesson.
    faults: list[str]
    # A sentence for each unknown name in a teacher's lesson. The lesson stays, since its other questions work.
    mistakes: list[str]


def catalog() -> Catalog:
    """A teacher's lesson takes the place of a built-in one of the same name. An edited file is read again."""
    lessons, faults, mistaken = {}, [], []
    for folder in filter(None, (str(BUILT_IN), os.environ.get(LESSONS_VARIABLE))):
        files: dict[str, str] = {}
        for file in sorted(Path(folder).glob("[!.]*")):
            if file.suffix.lower() not in (".md", ".markdown") or file.stem.lower() == "readme":
                continue
            try:
                lesson = _read(file, changed := file.stat().st_mtime_ns)
            except OSError as error:
                lesson = f"{quote(file.name)} cannot be read ({error.strerror})."
            if isinstance(lesson, str):
                faults.append(lesson)
            elif (first := files.setdefault(lesson.name, file.name)) != file.name:
                faults.append(f"{quote(file.name)} would have the same link as {quote(first)}: rename it.")
            else:
                lessons[lesson.name] = lesson
                if file.parent != BUILT_IN:
                    mistaken += _mistakes(file, changed)
    return Catalog(lessons, faults, mistaken)


def how_to_open(checkpoint: str, policy: Policy) -> str | None:
    """What the host can do, if it is the server that keeps a lesson's checkpoint from its visitors."""
    is_local = os.path.exists(os.path.expanduser(checkpoint))  # noqa: PTH110, PTH111 (pathlib raises on odd names)
    if policy.is_guest and checkpoint not in policy.named and (policy.only_named or is_local):
        return f"The host can open it to visitors with “tokviz serve --allow {shlex.quote(checkpoint)}”."
    return None


@lru_cache(maxsize=256)
def _mistakes(file: Path, changed: int) -> list[str]:
    lesson = _read(file, changed)
    if isinstance(lesson, str):
        return []
    first: dict[str, int] = {}
    for number, question in enumerate(lesson.questions, 1):
        for mistake in mistakes(lesson, question):
            first.setdefault(mistake, number)
    return [f"{quote(file.name)}: In question {number}: {mistake}" for mistake, number in first.items()]


@lru_cache(maxsize=256)
def _read(file: Path, changed: int) -> Lesson | str:
    try:
        return read_lesson(file.read_bytes(), file.name)
    except TokvizError as error:
        return str(error)
