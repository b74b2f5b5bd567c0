"""The tokenizers that one visitor has uploaded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from tokviz.checkpoints.loading.cache import forget
from tokviz.checkpoints.loading.uploads import store_upload

_MOST_KEPT = 5


@dataclass
class Uploads:
    _folders: dict[str, TemporaryDirectory[str]] = field(default_factory=dict)
    _count: int = 0

    @property
    def folders(self) -> dict[str, Path]:
        return {name: Path(folder.name) for name, folder in self._folders.items()}

    def add(self, files: Iterable[tuple[str, bytes]], current: str) -> str:
        """Keep the files under a new name, together with those of the `current` upload that they complete.

        Where that one is gone, they take its name.
        """
        folder = store_upload(files, self.folders.get(current))
        name = current
        while name in self._folders or not name.startswith("upload:"):
            self._count += 1
            name = f"upload:files-{self._count}" if self._count > 1 else "upload:files"
        self._folders[name] = folder
        self._drop(list(self._folders)[:-_MOST_KEPT])
        return name

    def end(self) -> None:
        self._drop(list(self._folders))

    def _drop(self, names: list[str]) -> None:
        for folder in map(self._folders.pop, names):
            forget(Path(folder.name))
            folder.cleanup()
