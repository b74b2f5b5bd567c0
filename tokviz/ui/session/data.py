"""The data files that a visitor has given to a page, and the work that is running on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from tokviz.checkpoints import Policy
from tokviz.dataset.readers.contents import Contents, read_contents
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.folders import find_files
from tokviz.dataset.readers.sample import sample_file
from tokviz.dataset.readers.table import ReadOptions
from tokviz.errors import TokvizError
from tokviz.jobs import Job, Progress
from tokviz.ui.session.session import Session, State
from tokviz.wording import quote

T = TypeVar("T")
# Work that ends this soon is shown at once, with no progress bar before it.
_GRACE_SECONDS = 0.25
_MOST_WATCHED = 1_000


@dataclass
class DataState(State):
    # At most one of these is set.
    uploads: list[DataFile] = field(default_factory=list)
    path: str = ""
    # The name of an upload that was too large or is gone, and the sentence that says so.
    refused: tuple[str, str] | None = None
    refusals: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)
    jobs: dict[str, tuple[object, Job[Any]]] = field(default_factory=dict)
    # The files that were opened, each as it stood on disk then.
    stamps: list[tuple[DataFile, object]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.refused[0] if self.refused else self.path or ", ".join(file.name for file in self.uploads)

    def opening(self, policy: Policy) -> Job[Contents]:
        """The files, or the generated sample where there are none, with what they hold."""
        if self.refused:
            raise TokvizError(self.refused[1])
        if any(file.stamp != stamp for file, stamp in self.stamps):
            self.stamps = []
            self.forget()
        reading = self.reading

        def work(progress: Progress) -> Contents:
            files = find_files(self.path, policy) if self.path else self.uploads or [sample_file()]
            self.stamps = [(file, file.stamp) for file in files[:_MOST_WATCHED]]
            contents = read_contents(files, reading, progress)
            contents.parts[0].head  # noqa: B018  Read now, off the page's thread.
            return contents

        return self.job("open", reading, work)

    def use(self, uploads: list[DataFile], path: str) -> None:
        self.uploads, self.path, self.reading = uploads, path, ReadOptions()
        self.refused = None
        self.forget()

    def end(self) -> None:
        self.use([], "")

    def take_over(self, earlier: Self) -> None:
        """With the choices made for the files, and the work done on them."""
        if earlier.name and not self.name:
            self.forget()
            vars(self).update(vars(earlier), session=self.session)
            vars(earlier).update(vars(type(earlier)(earlier.session)))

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


def _by_kind(session: Session) -> dict[str, DataState]:
    return {kind.__name__: session.state(kind) for kind in DataState.__subclasses__()}


def open_files(session: Session) -> dict[str, str]:
    """The name of each page's data."""
    return {kind: state.name for kind, state in _by_kind(session).items() if state.name}


def miss_files(session: Session, had: Mapping[str, str]) -> None:
    """Of what `open_files` once gave, each that is gone gets a sentence, or the sample would pass for it."""
    way_out = "upload it again" if session.policy.is_guest else "upload it or give its path again"
    for kind, state in _by_kind(session).items():
        if kind in had and not state.name:
            why = "this tab was away for too long or the server was restarted"
            state.use([], "")
            state.refused = had[kind], f"{quote(had[kind], 100)} is no longer open, as {why}: {way_out}."
