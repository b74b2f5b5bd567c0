"""Parquet and Arrow."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.media import MEDIA_ROWS_AT_ONCE
from tokviz.dataset.readers.objects import object_table
from tokviz.dataset.readers.table import Items, ReadOptions, Table

_BATCH_ROWS = 1_000
# Without a buffer, a column of a whole row group is read at once.
_BUFFER_BYTES = 2**20


def read_arrow(file: DataFile, reading: ReadOptions) -> list[Table]:
    import pyarrow.parquet

    def items(names: Sequence[str] | None) -> Items:
        def needed(fields: list[str]) -> list[str]:
            wanted = {folded(each) for name in names or fields for each in (name, name.partition(".")[0])}
            return [each for each in fields if folded(each) in wanted] or fields[:1]

        with file.open() as stream:
            if file.format == "Parquet":
                source = pyarrow.parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
                schema = source.schema_arrow
                parts = source.iter_batches(_rows_at_once(schema), columns=needed(schema.names))
            else:
                parts = (part.select(needed(part.schema.names)) for part in _batches(stream, file.start))
            slices = (each for part in parts for each in _slices(part))
            yield from enumerate((row for part in slices for row in rows_in(part if names else _shortened(part))), 1)

    return [object_table(file, items, "row", reading)]


def _rows_at_once(schema: Any) -> int:
    """Photographs are bytes, or base64 under a name such as "image" or "image_url"."""
    may_be_heavy = re.search("binary|image|video|audio", schema.to_string(show_schema_metadata=False), re.IGNORECASE)
    return MEDIA_ROWS_AT_ONCE if may_be_heavy else _BATCH_ROWS


def _slices(part: Any) -> Iterator[Any]:
    step = _rows_at_once(part.schema)
    return (part.slice(at, step) for at in range(0, len(part), step))


def _batches(stream: Any, start: bytes) -> Any:
    import pyarrow.ipc

    if not start.startswith(b"ARROW1"):
        return iter(pyarrow.ipc.open_stream(stream))
    reader = pyarrow.ipc.open_file(stream)
    return map(reader.get_batch, range(reader.num_record_batches))


def _shortened(part: Any) -> Any:
    """A look at a list of numbers needs only its start, and turning embeddings into Python takes minutes."""
    from pyarrow import compute, types

    for at, field in enumerate(part.schema):
        if types.is_primitive(getattr(field.type, "value_type", field.type)) and types.is_nested(field.type):
            part = part.set_column(at, field.name, compute.list_slice(part[at], 0, 1))
    return part


def rows_in(part: Any) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = part.to_pylist()
    for field in (field for field in part.schema if "arrow.json" in str(field.type)):
        for row in rows:
            row[field.name] = _decoded(row[field.name], field.type)
    return rows


def _decoded(value: Any, kind: Any) -> Any:
    """Arrow keeps a value of its JSON type as a string, at any depth."""
    if isinstance(value, list):
        return [_decoded(each, kind.value_type) for each in value]
    if isinstance(value, dict):
        return {key: _decoded(each, kind.field(key).type) for key, each in value.items()}
    is_json = isinstance(value, str) and getattr(kind, "extension_name", None) == "arrow.json"
    return json.loads(value) if is_json else value
