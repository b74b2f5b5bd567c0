"""The rows inside a JSON file that is one object."""

from itertools import zip_longest
from typing import Any, NamedTuple

from tokviz.case.inputs import strings
from tokviz.dataset.readers.census import is_sentence
from tokviz.dataset.readers.columns import has_usual_name, is_chat

# More keys than this are ids, and no names of splits or of columns.
_MOST_SPLITS = 8
_MOST_COLUMNS = 50


class Rows(NamedTuple):
    # Under the keys that hold them, or all under "".
    by_key: dict[str, list[Any]]
    # The other keys that hold text, each with whether that may be rows.
    beside: dict[str, bool]


def rows_in(whole: Any) -> Rows:
    if not isinstance(whole, dict) or not whole:
        return Rows({}, {})
    by_key, used = _layout(whole)
    texts = {key: strings(whole[key]) for key in whole if key not in used}
    beside = {key: each for key, each in texts.items() if "".join(each).strip()}
    return Rows(by_key, {key: type(whole[key]) is list and any(map(is_sentence, each)) for key, each in beside.items()})


def _layout(whole: dict[str, Any]) -> tuple[dict[str, list[Any]], set[str]]:
    """The rows, and the keys that they take up."""
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):  # pandas' "split"
        names = list(map(str, whole["columns"]))
        rows = [dict(zip(names, row, strict=False)) if type(row) is list else None for row in whole["data"]]
        return {"": rows}, {"columns", "data"}
    if any(has_usual_name([key]) and _is_one_value(value) for key, value in whole.items()):
        return {"": [whole]}, set(whole)
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    if wrapped := {key: rows for key, rows in lists.items() if _holds_rows(rows) and not _holds_column(key, lists)}:
        merged = {"": [row for rows in wrapped.values() for row in rows]}
        return wrapped if 1 < len(wrapped) <= _MOST_SPLITS else merged, set(wrapped)
    objects = {key: value for key, value in whole.items() if isinstance(value, dict) and value}
    inner = dict.fromkeys(key for value in objects.values() for key in value)
    if objects and not lists:
        if len(objects) == 1 and all(isinstance(each, dict) for value in objects.values() for each in value.values()):
            return _layout(*objects.values())[0], set(objects)
        if _likeness_to_ids(list(objects)) > _likeness_to_ids(list(inner)):
            return {"": list(whole.values())}, set(whole)
        return {"": [{name: column.get(id) for name, column in objects.items()} for id in inner]}, set(objects)
    if _are_ids(list(whole)) or len(whole) > _MOST_COLUMNS or all(map(is_chat, whole.values())):
        return {"": list(whole.values())}, set(whole)
    if lists:
        return {"": [dict(zip(lists, row, strict=True)) for row in zip_longest(*lists.values())]}, set(lists)
    return {"": [whole]}, set(whole)


def _is_one_value(value: object) -> bool:
    return isinstance(value, str) or is_chat(value)


def _holds_rows(values: list[Any]) -> bool:
    return any(isinstance(value, dict) for value in values) and not is_chat(values)


def _holds_column(key: str, lists: dict[str, list[Any]]) -> bool:
    """A list of objects beside a usual column of as many values, as SQuAD's answers are."""
    return any(
        has_usual_name([name]) and len(values) == len(lists[key]) and not _holds_rows(values)
        for name, values in lists.items()
    )


def _are_ids(keys: list[str]) -> bool:
    return not has_usual_name(keys) and all(any(map(str.isdigit, key)) for key in keys)


def _likeness_to_ids(keys: list[str]) -> tuple[bool, bool, bool, int]:
    """pandas writes a table as columns of rows or as rows of columns, which look alike but for their keys."""
    return not has_usual_name(keys), all(map(str.isdigit, keys)), _are_ids(keys), len(keys)
