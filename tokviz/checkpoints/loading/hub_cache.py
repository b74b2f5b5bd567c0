"""Keeping the Hub's cache on disk whole, and the guests' one small."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from tokviz.errors import PassingError
from tokviz.wording import listing


def _note(snapshot: Path) -> Path:
    """Beside the snapshots, where the Hub's own tools take no offence."""
    return snapshot.parents[1] / ".tokviz" / f"{snapshot.name}.json"


def note_files(snapshot: Path, files: list[str], patterns: Sequence[str]) -> None:
    """Record which files the Hub has under those patterns, since only some of them can load as another tokenizer."""
    note = _note(snapshot)
    with suppress(OSError):  # A cache can be read-only.
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps({"patterns": patterns, "files": files}))


def is_whole(snapshot: Path, patterns: Sequence[str]) -> bool | None:
    """Whether a snapshot has all the files that were noted. It is None where there is no note for those patterns."""
    try:
        noted = json.loads(_note(snapshot).read_bytes())
    except (OSError, ValueError):
        return None
    return all((snapshot / file).exists() for file in noted["files"]) if noted["patterns"] == list(patterns) else None


def discard_damaged(folder: Path, name: str, was_read: Callable[[str], bool]) -> None:
    """After a failed load: remove the cached files that are not what the Hub sent, and say so."""
    damaged = [file for file in sorted(folder.iterdir()) if was_read(file.name) and _is_damaged(file)]
    if not damaged:
        return
    with suppress(OSError):
        for file in damaged:
            file.resolve().unlink(missing_ok=True)
            file.unlink()
        names = listing(file.name for file in damaged)
        raise PassingError(f"The cached copy of {name} was damaged ({names}): try again to download it anew.")


def _is_damaged(link: Path) -> bool:
    """The cache names each file by its hash: Git's for a small one, SHA-256 for a large one."""
    named = link.readlink().name if link.is_symlink() else ""
    if len(named) not in (40, 64):
        return False
    try:
        with link.open("rb") as file:
            header = b"blob %d\0" % os.fstat(file.fileno()).st_size
            start = hashlib.sha256() if len(named) == 64 else hashlib.sha1(header, usedforsecurity=False)
            return hashlib.file_digest(file, lambda: start).hexdigest() != named
    except OSError:
        return False


def trim(cache: Path, most_bytes: int, spared: Collection[str]) -> None:
    """Delete the revisions that were downloaded first until the rest fit. `spared` repositories do not count."""
    from huggingface_hub import scan_cache_dir

    found = scan_cache_dir(cache)
    revisions = [each for repo in found.repos if repo.repo_id.lower() not in spared for each in repo.revisions]
    oldest, size = [], 0
    for revision in sorted(revisions, key=lambda each: each.last_modified, reverse=True):
        size += revision.size_on_disk
        if size > most_bytes:
            oldest.append(revision.commit_hash)
    found.delete_revisions(*oldest).execute()
