"""Reading someone's stream without using it up."""

import copy
import inspect
import io
import logging
from collections.abc import Iterator
from functools import partial
from itertools import islice, tee
from queue import Queue, SimpleQueue
from types import FunctionType, MethodType, ModuleType
from typing import Any

_LIBRARIES = ("datasets", "tokenizers", "torch", "transformers", "trl")
_MOST_OBJECTS = 20_000
_MOST_ITEMS = 50


def is_stream(data: Any) -> bool:
    return isinstance(data, Iterator) or any(base.__name__ == "IterableDataset" for base in type(data).__mro__)


def spare_stream(data: Any) -> Any:
    """Data that can be read in place of this, which then still gives every row. None where there is no such thing."""
    if not is_stream(data):
        return data
    held = getattr(data, "__dict__", {})
    forks = {name: each for name, each in held.items() if isinstance(each, Iterator) and not hasattr(each, "read")}
    if not hasattr(data, "__dict__") or _draws_on_an_iterator(data, set(map(id, forks.values()))):
        return None
    spares = {}
    for name, each in forks.items():
        held[name], spares[name] = tee(each)
    try:
        return copy.deepcopy(data, {id(held[name]): spare for name, spare in spares.items()})
    except Exception:  # It holds a lock or a connection, and copying runs its own code.
        spare = copy.copy(data)
        vars(spare).update(spares)
        return spare


def _draws_on_an_iterator(data: Any, seen: set[int]) -> bool:
    """A copy shares its functions with the original, and so whatever iterator those can reach."""
    waiting = [data, type(data).__iter__, getattr(type(data), "__next__", None)]
    for each in islice(waiting, _MOST_OBJECTS):
        if id(each) in seen or isinstance(each, type | ModuleType | logging.Logger):
            continue
        seen.add(id(each))
        if isinstance(each, io.IOBase) and (each.closed or each.writable()):
            continue
        if each is not data and isinstance(each, Iterator | Queue | SimpleQueue):
            return True
        waiting += _held_by(each)
    return False


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        try:
            names = inspect.getclosurevars(value)
        except ValueError:  # One of its variables has no value yet.
            return []
        is_library = str(value.__module__).partition(".")[0] in _LIBRARIES
        return [*names.nonlocals.values(), *(value.__defaults__ or ()), *(() if is_library else names.globals.values())]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, dict | list | tuple):
        return list(islice(value.values() if isinstance(value, dict) else value, _MOST_ITEMS))
    return list(getattr(value, "__dict__", {}).values())
