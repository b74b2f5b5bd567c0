"""Rows that are objects, as a table."""

from collections.abc import Callable, Sequence

from tokviz.dataset.converters import questions
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import Bad, Items, ReadOptions, Table

_NESTS = ("data", "paragraphs", "qas")


def object_table(
    file: DataFile,
    items: Callable[[Sequence[str] | None], Items],
    unit: str,
    reading: ReadOptions,
    encoding: str | None = None,
) -> Table:
    """A row in SQuAD's form gives a row for each of its questions."""

    def with_questions(names: Sequence[str] | None) -> Items:
        for number, item in items(None if table.nested_in else names):
            if type(item) is not dict or item.keys().isdisjoint(_NESTS) or not (nest := _nest_of(item)):
                yield number, item
                continue
            table.nested_in = nest
            try:
                yield from [(number, each) for each in questions(item)]
            except (KeyError, TypeError, AttributeError):
                yield number, Bad("is not in SQuAD's form")

    wants_questions = reading.shape != "plain" and set(map(folded, reading.named)) <= {"question", "context"}
    table = Table(file, with_questions if wants_questions else items, unit=unit, encoding=encoding)
    return table


def _nest_of(item: object) -> str | None:
    """The key under which a row in SQuAD's form holds its questions."""
    for key in _NESTS:
        inner = item.get(key) if isinstance(item, dict) else None
        if isinstance(inner, list) and (key == "qas" or any(map(_nest_of, inner))):
            return key
    return None
