"""The lessons on offer: tokviz's own, and those in a teacher's folder."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tokviz.errors import TokvizError
from tokviz.lessons.lesson import Lesson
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


def catalog() -> Catalog:
    """A teacher's lesson takes the place of a built-in one of the same name. An edited file is read again."""
    lessons, faults = {}, []
    for folder in filter(None, (str(BUILT_IN), os.environ.get(LESSONS_VARIABLE))):
        files: dict[str, str] = {}
        for file in sorted(Path(folder).glob("[!.]*")):
            if file.suffix.lower() not in (".md", ".markdown") or file.stem.lower() == "readme":
                continue
            try:
                lesson = _read(file, file.stat().st_mtime_ns)
            except OSError as error:
                lesson = f"{quote(file.name)} cannot be read ({error.strerror})."
            if isinstance(lesson, str):
                faults.append(lesson)
            elif (first := files.setdefault(lesson.name, file.name)) != file.name:
                faults.append(f"{quote(file.name)} would have the same link as {quote(first)}: rename it.")
            else:
                lessons[lesson.name] = lesson
    return Catalog(lessons, faults)


@lru_cache(maxsize=256)
def _read(file: Path, changed: int) -> Lesson | str:
    try:
        return read_lesson(file.read_bytes(), file.name)
    except TokvizError as error:
        return str(error)
