"""Values as Python source. Everything that a user typed enters a script through `literal`."""

from collections.abc import Iterable, Mapping

_WIDTH = 88


def literal(value: object, indent: int = 0) -> str:
    """Like `repr`, but with double quotes, and one item a line where a list or dict is long."""
    if isinstance(value, str):
        text = repr(value)
        return f'"{text[1:-1]}"' if '"' not in value else text
    if isinstance(value, Mapping):
        items = (f"{literal(key)}: {literal(item, indent + 4)}" for key, item in value.items())
        return bracket("{", items, "}", indent)
    if isinstance(value, list | tuple):
        if value and all(type(item) is int for item in value):
            return repr(list(value))
        return bracket("[", (literal(item, indent + 4) for item in value), "]", indent)
    return f'float("{value}")' if isinstance(value, float) and value - value != 0 else repr(value)


def call(function: str, *positional: str, **keywords: object) -> str:
    """A call. `positional` is source code already; the keywords are values."""
    arguments = [*positional, *(f"{name}={literal(value, 4)}" for name, value in keywords.items())]
    return bracket(f"{function}(", arguments, ")")


def bracket(opening: str, items: Iterable[str], closing: str, indent: int = 0) -> str:
    parts = list(items)
    line = opening + ", ".join(parts) + closing
    if not parts or (indent + len(line) <= _WIDTH and "\n" not in line):
        return line
    margin = " " * indent
    return "".join([f"{opening}\n", *(f"{margin}    {part},\n" for part in parts), margin, closing])
