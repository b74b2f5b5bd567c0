"""Pictures as people have them, turned into content parts that hold only a size, or the reason that there is none."""

import base64
import io
import os
import re
import struct
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from tokviz.case.missing import missing_name
from tokviz.errors import first_line
from tokviz.wording import quote

Part = dict[str, Any]
# Where a relative path starts. With None, no path is opened.
Folder = Path | zipfile.Path | None

# The kind of part that each column beside the messages holds.
MEDIA_COLUMNS = {name: kind for kind in ("image", "video", "audio") for name in (f"{kind}s", kind)}
# The same by a part's type, as transformers and OpenAI spell it.
_KINDS = {name: kind for kind in MEDIA_COLUMNS.values() for name in (kind, f"{kind}_url", f"input_{kind}")}
_URL = re.compile(r"[a-z][a-z0-9+]{1,10}://", re.IGNORECASE)
_BASE64 = re.compile(r"(?:data:[^,]{0,100},|(?=[A-Za-z0-9+/]{32}))([A-Za-z0-9+/=\s]*)")
_LONGEST_PATH = 4_096
_ORIENTATION = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


class _UnreadError(Exception):
    """Why a picture has no size, worded to follow its name."""


def kind_of(part: object) -> str | None:
    """Whether a part is an "image", a "video" or an "audio", if any."""
    name = part.get("type") if isinstance(part, Mapping) else None
    return _KINDS.get(name) if isinstance(name, str) else None


def with_sizes(value: Any, folder: Folder, depth: int = 3) -> Any:
    """Chats, a chat or a message, with no photograph in its parts. Whatever else it is given stays as it is."""
    if isinstance(value, list | tuple) and depth:
        return [with_sizes(each, folder, depth - 1) for each in value]
    content = value.get("content") if isinstance(value, dict) else None
    if not (isinstance(content, list | tuple) and any(map(kind_of, content))):
        return value
    return value | {"content": [_sized(part, folder) for part in content]}


def _sized(part: Any, folder: Folder) -> Any:
    if not (kind := kind_of(part)):
        return part
    # Arrow gives each part every key that any part has.
    given = {key: value for key, value in part.items() if value is not None}
    keys = (kind, f"{kind}_url", f"input_{kind}", "url", "path", "base64", "file_id")
    if not (sources := [given[key] for key in keys if key in given]):
        return given | {"type": kind}
    read = part_for(kind, sources[0], folder)
    if kind == "image" and "unread" in read and {"width", "height"} <= given.keys():
        return {"type": kind, "width": given["width"], "height": given["height"]}
    return read


def sources_in(cell: Any) -> list[Any]:
    """What a row holds in a column such as "images": nothing, one, or several."""
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", None) in (1, 4):
        return [each for each in cell if each is not None]
    is_blank = not cell.strip() if isinstance(cell, str) else not isinstance(cell, bytes) and missing_name(cell)
    return [] if is_blank else [cell]


def media_in_row(row: Mapping[str, Any], folder: Folder) -> dict[str, list[Part]]:
    """The parts of each kind that the row has a column for."""
    media: dict[str, list[Part]] = {}
    for key, kind in MEDIA_COLUMNS.items():
        if key in row:
            media.setdefault(kind, []).extend(part_for(kind, each, folder) for each in sources_in(row[key]))
    return media


def part_for(kind: str, source: Any, folder: Folder) -> Part:
    name = None
    if isinstance(source, Mapping):  # As `datasets` or OpenAI wrap it.
        name = source.get("path")
        source = source.get("bytes") or name or source.get("url")
    if isinstance(source, os.PathLike):
        source = os.fspath(source)
    name = name or (source if isinstance(source, str) else None)
    called = quote(str(name)) if name else "it"
    if kind != "image":
        return {"type": kind, "unread": f"{called} is not read"}
    try:
        width, height = _size(source, folder)
    except _UnreadError as error:
        return {"type": kind, "unread": f"{called} {error}"}
    except Exception as error:  # Pillow's readers share no base class for their errors.
        return {"type": kind, "unread": f"{called} cannot be read ({first_line(error)})"}
    return {"type": kind, "width": int(width), "height": int(height)}


def _size(source: Any, folder: Folder) -> tuple[int, int]:
    """The library turns what it opens itself as EXIF says, and takes what is already open as it is."""
    from PIL import Image, UnidentifiedImageError

    if isinstance(source, Image.Image):
        return source.size
    if hasattr(source, "ndim"):
        from transformers.image_utils import get_image_size

        height, width = get_image_size(source)
        return width, height
    with _opened(source, folder) as stream:
        try:
            image = Image.open(stream)
        except UnidentifiedImageError:
            raise _UnreadError("is no picture that Pillow reads") from None
        if image.format == "PNG":
            image.info |= _notes_of_png(stream)
        # A PNG's own `getexif` decodes every pixel, and a TIFF's size is turned already.
        is_turned = image.format != "TIFF" and Image.Image.getexif(image).get(_ORIENTATION) in _QUARTER_TURNS
        return (image.height, image.width) if is_turned else image.size


def _opened(source: Any, folder: Folder) -> IO[bytes]:
    if isinstance(source, bytes | bytearray):
        return io.BytesIO(source)
    if not isinstance(source, str):
        raise _UnreadError("holds no picture, path or base64")
    if _URL.match(source):
        raise _UnreadError("is a URL, and none is fetched")
    file = folder / source if folder and len(source) < _LONGEST_PATH else None
    if file and (os.path.exists(file) if isinstance(file, Path) else file.exists()):  # noqa: PTH110 (It never raises.)
        # Reading a pipe or a device may never end, and some files of the kernel, which have no size, are as bad.
        if not (file.is_file() and (isinstance(file, zipfile.Path) or file.stat().st_size)):
            raise _UnreadError("is empty, or no regular file")
        return file.open("rb")
    if encoded := _BASE64.fullmatch(source):
        return io.BytesIO(base64.b64decode(encoded[1]))
    raise _UnreadError("was not found" if folder else "is a path, and none is opened for what is pasted or uploaded")


def _notes_of_png(stream: IO[bytes]) -> dict[Any, Any]:
    """They may come after the pixels, which are skipped."""
    from PIL.PngImagePlugin import PngStream

    chunks = PngStream(stream)
    stream.seek(8)
    with suppress(struct.error, SyntaxError):  # Pillow too reads up to where the chunks stop making sense.
        while (chunk := chunks.read())[0] != b"IEND":
            name, start, length = chunk
            if name in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
                chunks.call(*chunk)
            stream.seek(start + length + 4)
    return chunks.im_info
