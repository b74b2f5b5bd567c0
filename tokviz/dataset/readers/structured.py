"""The formats whose rows are objects: JSONL, JSON, Parquet and Arrow."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from types import SimpleNamespace
from typing import Any

from tokviz.case import limits
from tokviz.case.files import parse_json
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, EmptyFileError, ReadOptions, Record, Table
from tokviz.decoding import detect_encoding
from tokviz.errors import TokvizError
from tokviz.wording import quote

Items = Iterator[tuple[int, Any]]
_BATCH_ROWS = 1_000


def read_json(file: DataFile, reading: ReadOptions) -> Table:
    """The content decides between JSON and JSONL, since `datasets` writes lines into a .json file."""
    with file.open() as stream:
        start = stream.read(2**16)
    encoding = reading.encoding or detect_encoding(start) or "utf-8"
    opening = start.decode(encoding, "ignore").lstrip()[:1]
    head = [] if opening == "[" and file.format == "JSON" else list(islice(_json_lines(file, encoding), 20))
    good = [item for _, item in head if isinstance(item, dict)]
    is_lines = len(good) > 1 or (file.format == "JSONL" and not all(isinstance(item, Bad) for _, item in head))
    if is_lines or not opening:
        return _table(file, lambda _: _json_lines(file, encoding), "line", encoding)
    if opening == "[":
        return _table(file, lambda _: _json_array(file, encoding), "item", encoding)
    rows = _rows_in(_json_whole(file, encoding))
    return _table(file, lambda _: enumerate(rows, 1), "item", encoding)


def read_arrow(file: DataFile, reading: ReadOptions) -> Table:
    import pyarrow.ipc
    import pyarrow.parquet

    def batches(stream: Any) -> Any:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        if not is_file:
            return iter(pyarrow.ipc.open_stream(stream))
        reader = pyarrow.ipc.open_file(stream)
        return map(reader.get_batch, range(reader.num_record_batches))

    def items(names: Sequence[str] | None) -> Items:
        def needed(fields: list[str]) -> list[str]:
            return [each for each in fields if not names or any(f"{name}.".startswith(f"{each}.") for name in names)]

        with file.open() as stream:
            if file.format == "Parquet":
                source = pyarrow.parquet.ParquetFile(stream)
                parts = source.iter_batches(_BATCH_ROWS, columns=needed(source.schema_arrow.names))
            else:
                parts = (part.select(needed(part.schema.names)) for part in batches(stream))
            slices = (part.slice(at, _BATCH_ROWS) for part in parts for at in range(0, len(part), _BATCH_ROWS))
            yield from enumerate((row for part in slices for row in part.to_pylist()), 1)

    return _table(file, items, "row", None)


def _table(file: DataFile, items: Callable[[Sequence[str] | None], Items], unit: str, encoding: str | None) -> Table:
    head = [item for _, item in islice(items(None), HEAD_ROWS)]
    if not head:
        raise EmptyFileError(file)
    columns: dict[str, None] = {}
    for item in head:
        # Another row's spelling of a name is the same column.
        known = set(map(folded, columns))
        columns |= dict.fromkeys(name for name in _fields(item) if name not in columns and folded(name) not in known)
    if not columns:
        raise TokvizError(f"{quote(file.name)} holds no rows: give a list of objects or of strings.")

    def records(names: Sequence[str]) -> Iterator[Record]:
        for number, item in items(names):
            try:
                values = [item[name] for name in names]
            except (KeyError, TypeError):
                fields = {folded(name): value for name, value in _fields(item).items()}
                values = [fields.get(folded(name)) for name in names]
            yield number, item if isinstance(item, Bad) else values

    return Table(file, list(columns), records, unit, encoding)


def _fields(item: object) -> dict[str, Any]:
    """An item's values by column. An object inside it gives columns such as "translation.de"."""
    if not isinstance(item, dict):
        return {"text": item} if type(item) is str else {"messages": item} if isinstance(item, list) else {}
    fields: dict[str, Any] = {}
    for name, value in item.items():
        fields |= {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    return fields


def _json_lines(file: DataFile, encoding: str) -> Items:
    for number, line in enumerate(file.lines(encoding), 1):
        if line.strip():
            try:
                yield number, json.loads(line.lstrip("\ufeff"), strict=False)
            except (ValueError, RecursionError) as error:
                yield number, Bad(f"is not valid JSON ({getattr(error, 'msg', 'too deep or too large')})")


def _json_array(file: DataFile, encoding: str) -> Items:
    import ijson

    with file.open() as stream, io.TextIOWrapper(stream, encoding) as text:
        as_utf8 = SimpleNamespace(read=lambda size: text.read(size).encode())
        yield from enumerate(ijson.items(as_utf8, "item"), 1)


def _json_whole(file: DataFile, encoding: str) -> Any:
    with file.open() as stream:
        data = stream.read(limits.UPLOAD_BYTES + 1)
        if len(data) > limits.UPLOAD_BYTES:
            raise TokvizError(
                f"{quote(file.name)} is one JSON object of over {limits.UPLOAD_BYTES >> 20} MB: "
                "save its rows as a list or as JSONL, which have no limit."
            )
        return parse_json(data.decode(encoding), quote(file.name))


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
