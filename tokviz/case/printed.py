"""Reading a value as JSON or as Python printed it. Nothing is evaluated: `tensor(...)` is just its first argument."""

import ast
import math
import re
from contextlib import suppress
from typing import Any, NoReturn

from tokviz.errors import TokvizError
from tokviz.wording import quote

_TOKEN = re.compile(
    r"""\s*(?:(?P<dots>\.\.\.|…)
    |(?P<number>[-−]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)
    |(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    |(?P<name>[A-Za-z_][\w.]*)
    |(?P<opaque><[^<>\n]*>)
    |(?P<sign>\S)|(?P<end>\Z))""",
    re.VERBOSE,
)
_WHOLE_NUMBERS = re.compile(r"[-\d\s,]*+(?=[\])])", re.ASCII)
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "nan": math.nan}
_CLOSERS = {"[": "]", "(": ")"}
_DEEPEST = 40
PRINTED_LIST = re.compile(r"""\s*\[\s*(?:['"].*|[-\d][-\d\s,]*)\]\s*""", re.DOTALL)


class Reader:
    """Commas between items are optional, since NumPy prints none."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._end = 0
        self._is_in_pixels = False
        self.advance()

    def advance(self) -> None:
        match = _TOKEN.match(self._text, self._end)
        assert match and match.lastgroup
        self.kind, self.token = match.lastgroup, match[match.lastgroup]
        self._start, previous, self._end = match.start(self.kind), self._end, match.end()
        self.on_new_line = "\n" in self._text[previous : self._start]

    def take(self, sign: str) -> bool:
        found = self.kind == "sign" and self.token == sign
        if found:
            self.advance()
        return found

    def label(self) -> str | None:
        """A name before a value, as in `labels: [...]` or `batch = {...}`."""
        is_name = self.kind == "name" and not self._text.startswith("(", self._end)
        if not (is_name or self.kind == "string") or self.token.lower() in _CONSTANTS:
            return None
        name = self.token.strip("\"'")
        self.advance()
        _ = self.take(":") or self.take("=")
        return name

    def value_of(self, key: str | None, depth: int = 0) -> Any:
        """Of pixels and sound at most the shape matters, so they may be shortened, or be just that shape."""
        before = self._is_in_pixels
        self._is_in_pixels = before or (key or "").startswith(("pixel_", "input_features", "input_values"))
        value = self.value(depth)
        self._is_in_pixels = before
        return value

    @property
    def _printing(self) -> str:
        value = 'value.shape if "pixel" in key else value.tolist()' if "pixel_" in self._text else "value.tolist()"
        return f"print({{key: {value} for key, value in batch.items()}})."

    def value(self, depth: int = 0) -> Any:
        kind, token = self.kind, self.token
        if depth > _DEEPEST:
            self.fail("fewer levels of brackets")
        if kind == "dots" and self._is_in_pixels:
            self.advance()
            return ...
        if kind == "dots":
            raise TokvizError(
                f"Python shortened {self._name} with “...”, so some of it is missing: "
                f"print it whole with {self._printing}"
            )
        if kind == "number":
            return self._number()
        if kind == "string":
            return self._string()
        if self.take("{"):
            return self._mapping(depth)
        if token in _CLOSERS and self.take(token):
            return self._items(_CLOSERS[token], depth)
        if kind != "name" or not (token.lower() in _CONSTANTS or self._text.startswith("(", self._end)):
            self.fail("a value")
        if token in ("torch.Size", "Size", "TensorShape") and not self._is_in_pixels:
            raise TokvizError(
                f"{token}(…) is only the shape of a tensor, not its values: print the batch with {self._printing}"
            )
        self.advance()
        return self._call(depth) if self.take("(") else _CONSTANTS[token.lower()]

    def whole_numbers(self, run: re.Pattern[str]) -> list[int]:
        """Those that `run` matches from here, all at once, since a batch has millions. None are taken in doubt."""
        found = run.match(self._text, self._start) if self.kind == "number" else None
        if found and not re.search(r",\s*,", found[0]):
            with suppress(ValueError):
                numbers = list(map(int, found[0].replace(",", " ").split()))
                self._end = found.end()
                self.advance()
                return numbers
        return []

    def fail(self, wanted: str) -> NoReturn:
        line = self._text.count("\n", 0, self._start) + 1
        column = self._start - self._text.rfind("\n", 0, self._start)
        found = "the end" if self.kind == "end" else quote(self.token, 20)
        name = self._name[:1].upper() + self._name[1:] if " " in self._name else self._name
        raise TokvizError(f"{name} cannot be read at line {line}, column {column}: expected {wanted}, found {found}.")

    def _number(self) -> int | float:
        if len(self.token) > 30:
            self.fail("a smaller number")
        text = self.token.replace("−", "-")
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        if not math.isfinite(number):
            self.fail("a smaller number")
        self.advance()
        return number

    def _string(self) -> str:
        try:
            text: str = ast.literal_eval(self.token)
        except (SyntaxError, ValueError):
            self.fail("a string with valid escapes")
        self.advance()
        return text

    def _items(self, closer: str, depth: int) -> list[Any]:
        items: list[Any] = self.whole_numbers(_WHOLE_NUMBERS)
        while not self.take(closer):
            if self.kind == "end":
                self.fail(f"“{closer}”")
            is_item = closer == ")" and len(items) == 1 and isinstance(items[0], str)
            items.append(self.value_of(items[0] if is_item else None, depth + 1))
            self.take(",")
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping = {}
        while not self.take("}"):
            key = self._string() if self.kind == "string" else self.label()
            if key is None:
                self.fail("a key in quotes, or “}”")
            self.take(":")
            mapping[key] = self.value_of(key, depth + 1)
            self.take(",")
        return mapping

    def _call(self, depth: int) -> Any:
        """The first argument. The others say where and how the value is stored."""
        self.label()
        first = self.value(depth + 1)
        level = 1
        while level:
            if self.kind == "end":
                self.fail("“)”")
            level += (self.token == "(") - (self.token == ")")
            self.advance()
        return first


def read_items(text: str, name: str, separators: str = "") -> list[Any]:
    """A list as JSON or as Python printed it, or else the items between whitespace and `separators`."""
    if PRINTED_LIST.fullmatch(text):
        items: list[Any] = Reader(text, name).value()
        return items
    return text.translate(dict.fromkeys(map(ord, separators), " ")).split()
