"""What a script needs to open a row's pictures. It holds the source of these functions, and tokviz calls none."""

import io
from pathlib import Path
from typing import Any

from tokviz.dataset.converters import parsed


def picture_parts(cell: Any) -> list[dict[str, Any]]:
    """For a column with one picture or a list of them."""
    given = parsed(cell) if isinstance(cell, str) and cell.startswith(("['", '["', "[{", "[]")) else cell
    return [{"type": "image", "image": each} for each in (given if isinstance(given, list) else [given]) if each]


def picture_parts_in(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    contents = [message["content"] for message in messages if isinstance(message.get("content"), list)]
    return [part for content in contents for part in content if part["type"] in ("image", "image_url")]


def opened(part: dict[str, Any], folder: str) -> Any:
    """The picture of a part. One that has only a size is blank."""
    from PIL import Image
    from transformers.image_utils import load_image

    source = next((part[key] for key in ("image", "image_url", "url", "path", "base64") if part.get(key)), None)
    if source is None:
        return Image.new("RGB", (part["width"], part["height"]))
    if isinstance(source, dict):
        source = source.get("bytes") or source.get("path") or source["url"]
    if isinstance(source, bytes):
        return load_image(Image.open(io.BytesIO(source)))
    is_path = isinstance(source, str) and len(source) < 256 and Path(folder, source).is_file()
    return load_image(str(Path(folder, source)) if is_path else source)
