"""JSON and JSONL."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from types import SimpleNamespace
from typing import Any

from tokviz.case import limits
from tokviz.case.files import json_fault, parse_json
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.objects import Items, object_table
from tokviz.dataset.readers.table import Bad, ReadOptions, Table
from tokviz.dataset.readers.text_files import TextFile, as_text
from tokviz.decoding import UNICODE
from tokviz.errors import TokvizError
from tokviz.wording import quote

_DEEPEST = 100


def read_json(file: DataFile, reading: ReadOptions) -> Table:
    """The content decides between JSON and JSONL, since `datasets` writes lines into a .json file."""
    # JSON is Unicode, so a stray byte disproves nothing and costs only its line.
    text = replace(as_text(file, reading.encoding, UNICODE), is_detected=False)
    with text.open(strict=False) as stream:
        opening = stream.read(2**16).lstrip()[:1]
    head = [] if opening == "[" and file.format == "JSON" else list(islice(_json_lines(text), 20))
    good = [item for _, item in head if isinstance(item, dict)]
    is_lines = len(good) > 1 or (file.format == "JSONL" and not all(isinstance(item, Bad) for _, item in head))
    if is_lines or not opening:
        return object_table(file, lambda _: _json_lines(text), "line", reading, text.encoding)
    if opening == "[":
        return object_table(file, lambda _: _json_array(text), "item", reading, text.encoding)
    rows = _rows_in(_json_whole(text))
    return object_table(file, lambda _: enumerate(rows, 1), "item", reading, text.encoding)


def _json_lines(text: TextFile) -> Items:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(text.lines(), 1):
        if line.strip():
            try:
                yield number, decode(line)
            except json.JSONDecodeError as error:
                yield number, Bad(f"is not valid JSON ({json_fault(error)})")
            except (ValueError, RecursionError):
                yield number, Bad("is not valid JSON (too deep or too large)")


def _json_array(text: TextFile) -> Items:
    import ijson

    file, since_row = text.file, 0

    def read(size: int) -> bytes:
        nonlocal since_row
        since_row += len(block := stream.read(size))
        if since_row > limits.ROW_CHARACTERS + 2 * size:
            raise file.row_too_long()
        return block.encode()

    def shallow(events: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """ijson keeps the path to every level, which takes memory by the square of the depth."""
        depth = 0
        for event in events:
            depth += event[0].startswith("start") - event[0].startswith("end")
            if depth > _DEEPEST:
                raise TokvizError(f"{quote(file.name)} is nested over {_DEEPEST} levels deep: give a list of rows.")
            yield event

    with text.open() as stream:
        events = shallow(ijson.basic_parse(SimpleNamespace(read=read), use_float=True))
        for row in enumerate(ijson.items(ijson.parse(events), "item"), 1):
            since_row = 0
            yield row


def _json_whole(text: TextFile) -> Any:
    name = quote(text.file.name)
    with text.open() as stream:
        whole = stream.read(limits.UPLOAD_BYTES + 1)
    if len(whole) > limits.UPLOAD_BYTES:
        raise TokvizError(
            f"{name} is one JSON object of over {limits.UPLOAD_BYTES >> 20} MB: "
            "save its rows as a list or as JSONL, which have no limit."
        )
    return parse_json(whole, name)


def _rows_in(whole: object) -> list[Any]:
    """The rows of {"data": [...]}, of {"text": [...]}, of pandas' {"text": {"0": ...}}, or the one row itself."""
    if not isinstance(whole, dict):
        return []
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):  # pandas' "split"
        return [dict(zip(map(str, whole["columns"]), row, strict=False)) for row in whole["data"] if type(row) is list]
    lists = [value for value in whole.values() if isinstance(value, list) and value]
    if wrapped := [rows for rows in lists if isinstance(rows[0], dict) and not {"role", "from"} & rows[0].keys()]:
        return [row for rows in wrapped for row in rows]
    columns = {
        name: list(value.values()) if isinstance(value, dict) else value
        for name, value in whole.items()
        if (isinstance(value, dict) and all(key.isdigit() for key in value))
        or (isinstance(value, list) and value and not isinstance(value[0], dict))
    }
    return [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())] if columns else [whole]
