"""Rows that are objects, as a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from tokviz.dataset.converters import questions
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, EmptyFileError, ReadOptions, Record, Table
from tokviz.errors import TokvizError
from tokviz.wording import quote

# Each row with its place in the file.
Items = Iterator[tuple[int, Any]]


def object_table(
    file: DataFile,
    items: Callable[[Sequence[str] | None], Items],
    unit: str,
    reading: ReadOptions,
    encoding: str | None = None,
) -> Table:
    """`items` is told which columns are needed, or None for all."""
    head = [item for _, item in islice(items(None), HEAD_ROWS)]
    if not head:
        raise EmptyFileError(file)
    wants_questions = reading.shape != "plain" and set(map(folded, reading.named)) <= {"question", "context"}
    if wants_questions and (nest := _nest_of(head[0])):
        flat = object_table(file, lambda _: _questions(items(None)), unit, reading, encoding)
        return replace(flat, nested_in=nest)
    names: list[str] = []
    known: set[str] = set()
    for item in head:
        # Another row's spelling of a name is the same column.
        new = [name for name in _fields(item) if folded(name) not in known]
        names += new
        known.update(map(folded, new))
    if not names:
        raise TokvizError(f"{quote(file.name)} holds no rows: give a list of objects or of strings.")

    def records(names: Sequence[str]) -> Iterator[Record]:
        return ((number, item if isinstance(item, Bad) else values_of(item, names)) for number, item in items(names))

    return Table(file, names, records, unit, encoding)


def values_of(item: Any, names: Sequence[str]) -> list[Any]:
    try:
        return [item[name] for name in names]
    except (KeyError, TypeError):
        fields = {folded(name): value for name, value in _fields(item).items()}
        return [fields.get(folded(name)) for name in names]


def _fields(item: object) -> dict[str, Any]:
    """An item's values by column. An object inside it gives columns such as "translation.de"."""
    if not isinstance(item, Mapping):
        return {"text": item} if type(item) is str else {"messages": item} if isinstance(item, list) else {}
    fields: dict[str, Any] = {}
    for name, value in item.items():
        is_nested = isinstance(value, dict) and not {"role", "from"} & value.keys()
        fields |= {f"{name}.{key}": each for key, each in value.items()} if is_nested else {str(name): value}
    return fields


def _nest_of(item: object) -> str | None:
    """The key under which a row in SQuAD's form holds its questions."""
    for key in ("data", "paragraphs", "qas") if isinstance(item, dict) else ():
        inner = item.get(key) if isinstance(item, dict) else None
        if isinstance(inner, list) and inner and (key == "qas" or _nest_of(inner[0])):
            return key
    return None


def _questions(items: Items) -> Items:
    for number, item in items:
        try:
            found = [item] if isinstance(item, Bad) else questions(item)
        except (KeyError, TypeError, AttributeError):
            found = [Bad("is not in SQuAD's form")]
        yield from ((number, each) for each in found)
