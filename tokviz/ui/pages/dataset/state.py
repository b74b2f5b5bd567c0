"""What one visitor has chosen on the Dataset page, and the work that is running for them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tokviz.dataset.lengths.survey import BATCH_SIZE, Survey
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions
from tokviz.jobs import Job, Progress
from tokviz.ui.session.session import State

T = TypeVar("T")
# Work that ends this soon is shown at once, with no progress bar before it.
_GRACE_SECONDS = 0.25


@dataclass
class DatasetState(State):
    # At most one of these is set. With neither, the page shows the generated sample.
    uploads: list[DataFile] = field(default_factory=list)
    path: str = ""
    # Goes up with each new source.
    source: int = 0
    # Goes up with each upload, which empties the widget.
    upload_key: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)
    sample: int | None = None
    # None for the recommended one.
    max_length: int | None = None
    batch_size: int = BATCH_SIZE
    multiple: int | None = None
    jobs: dict[str, tuple[object, Job[Any]]] = field(default_factory=dict)
    # The latest figures of the survey that is running, if it has any yet.
    so_far: list[Survey] = field(default_factory=list)
    # The files that were opened, each as it stood on disk then.
    stamps: list[tuple[DataFile, object]] = field(default_factory=list)

    def forget_if_changed(self) -> None:
        if any(file.stamp != stamp for file, stamp in self.stamps):
            self.stamps = []
            self.forget()

    def use(self, uploads: list[DataFile], path: str) -> None:
        self.uploads, self.path, self.reading, self.max_length = uploads, path, ReadOptions(), None
        self.source += 1
        self.forget()

    def end(self) -> None:
        self.use([], "")

    def job(self, name: str, key: object, work: Callable[[Progress], T]) -> Job[T]:
        """The job of that name. It starts anew, in place of the last one, whenever `key` changes."""
        if name not in self.jobs or self.jobs[name][0] != key:
            self.forget(name)
            self.jobs[name] = key, Job(work)
            self.jobs[name][1].wait(_GRACE_SECONDS)
        return self.jobs[name][1]

    def forget(self, *names: str) -> None:
        """Cancel and drop those jobs, or all."""
        for name in self.jobs.keys() & (names or self.jobs.keys()):
            self.jobs.pop(name)[1].cancel()
