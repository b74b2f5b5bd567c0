"""The files in a folder, a glob or a ZIP archive, each marked as data or with the reason that it is none."""

import glob
import io
import json
import mimetypes
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from tokviz.checkpoints import Policy
from tokviz.dataset.readers.files import FORMATS, KNOWN, MEDIA_FILE, DataFile, LeftOut, suffix_of
from tokviz.errors import TokvizError, first_line
from tokviz.wording import quote, unquoted

# A `Path`, or a `zipfile.Path`.
Place = Any
# Hidden files, an open workbook's lock, and the bookkeeping of macOS, Spark and `datasets`.
_BOOKKEEPING = re.compile(r"\..*|~\$.*|__MACOSX|_SUCCESS|dataset_(?:infos?|dict)\.json")
_NOTES = re.compile(r"(?:readme|licen[cs]e|copying|notice)(?:\.txt)?|.*\.(?:md|rst|py|sh|ipynb|ya?ml|lock)", re.I)


def find_files(typed: str, policy: Policy) -> list[DataFile]:
    """The file at a path, the files under a folder, or those that a glob matches."""
    if policy.is_guest:
        raise TokvizError("This server opens no paths: upload the file instead.")
    name = unquoted(typed)
    try:
        path = Path(name).expanduser()
        if path.is_file():
            return [DataFile(path.name, path)]
        matches = [path] if path.is_dir() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = dict.fromkeys(file for match in matches for file in _under(match, is_root=match == path))
        files = [_sorted_out(str(file.relative_to(path) if path.is_dir() else file), file) for file in found]
    except (OSError, ValueError, RuntimeError) as error:
        raise TokvizError(f"{quote(name, 100)} cannot be read ({first_line(error)}): check the path.") from None
    if not matches:
        raise TokvizError(f"There is no file or folder {quote(name, 100)}: check the path.")
    return _with_data(files, name)


def unpacked(files: Iterable[DataFile]) -> Iterator[DataFile]:
    """The files, with those inside a ZIP archive in place of it."""
    for file in files:
        if file.left_out or file.format != "ZIP":
            yield file
            continue
        if isinstance(file.source, zipfile.Path):
            raise TokvizError(f"{quote(file.name)} is an archive inside an archive: unpack the outer one.")
        with file.blamed():
            root = zipfile.Path(io.BytesIO(file.source) if isinstance(file.source, bytes) else file.source)
            members = list(_under(root, is_root=True))
            inside = [_sorted_out(f"{file.name}/{each.at}", each) for each in members]
        # An archive of one file is a compression, and its member may go by any name.
        is_one = len(members) == 1 and not suffix_of(members[0].name)
        lone = DataFile(re.sub(r"(?i)(?<=.)\.zip$", "", file.name), members[0]) if is_one else None
        yield from unpacked([lone] if lone else _with_data(inside, file.name))


def _with_data(files: list[DataFile], name: str) -> list[DataFile]:
    if all(file.left_out for file in files):
        raise TokvizError(f"{quote(name, 100)} holds no data files: give {KNOWN}.")
    return files


def _under(place: Place, is_root: bool = False) -> Iterator[Place]:
    if not is_root and _BOOKKEEPING.fullmatch(place.name):
        return
    if place.is_dir():
        for each in sorted(place.iterdir(), key=lambda each: each.name):
            yield from _under(each)
    elif not (place.name == "state.json" and _listed(place, "_data_files")):
        yield place


def _sorted_out(name: str, place: Place) -> DataFile:
    suffix, folder = suffix_of(place.name), place.parent
    shards = _listed(folder / "state.json", "_data_files") if suffix == ".arrow" else None
    # The top of an archive has no name, and nothing above it.
    is_top = isinstance(folder, zipfile.Path) and not folder.at
    splits = _listed(folder.parent / "dataset_dict.json", "splits") if shards and not is_top else None
    why = None
    is_inside = splits and folder.name in PurePath(name).parts
    # `load_from_disk` reads a set that was saved over a DatasetDict, and none of the old splits.
    is_saved_over = is_inside and _listed(folder.parent / "state.json", "_data_files")
    if shards and ({"filename": place.name} not in shards or is_saved_over):
        why = LeftOut("Arrow file", "not listed in state.json")
    elif splits and is_inside and folder.name not in splits:
        why = LeftOut("Arrow file", "not in a split of dataset_dict.json")
    elif _NOTES.fullmatch(place.name) or (place.name.startswith("cache-") and suffix == ".arrow"):
        why = LeftOut("file", "no data, by its name")
    elif (mimetypes.guess_type(place.name)[0] or "").startswith(("image/", "audio/", "video/")):
        why = MEDIA_FILE
    elif suffix not in FORMATS and (suffix or not re.search(r"\d", place.name)):
        why = LeftOut("file", "of no format that tokviz reads", may_be_rows=True)
    return DataFile(name, place, why, folder.name if splits else None)


def _listed(place: Place, key: str) -> list[Any] | None:
    """A list in one of the files with which `datasets` describes what it saved."""
    try:
        found = json.loads(place.read_bytes())[key]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return found if isinstance(found, list) else None
