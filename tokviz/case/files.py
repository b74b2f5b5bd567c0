"""Cases in files: one JSON object, a JSON list of them, or one object a line."""

import json
import re
from typing import Any

from tokviz.case.model import Case
from tokviz.decoding import read_text
from tokviz.errors import TokvizError

# Lines that come along with copied JSON: code fences and comments. No JSON string spans lines, so none is touched.
_ASIDE = re.compile(r"^[ \t]*(?:```|//|#).*", re.MULTILINE)


def without_asides(text: str) -> str:
    return _ASIDE.sub("", text)


def write_case(case: Case) -> str:
    return json.dumps(case.to_dict(), ensure_ascii=False, indent=2) + "\n"


def read_cases(data: bytes, name: str) -> list[Case | TokvizError]:
    """The file's cases in order. Where it holds several, a bad one is returned as its error and spares the rest."""
    text = read_text(data, name)
    # Not splitlines(): a JSON string may hold U+2028 and its like unescaped.
    lines = without_asides(text.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise TokvizError(f"{name} is empty: it should hold a case as JSON.")
    try:
        whole = parse_json("\n".join(lines), name)
    except TokvizError:
        if len(filled) == 1 or not (name.lower().endswith((".jsonl", ".ndjson")) or _is_object(filled[0][1])):
            raise
        return [_line(line, number, name) for number, line in filled]
    if isinstance(whole, list) and whole:
        return [_case(item, f"{name}, case {number}") for number, item in enumerate(whole, 1)]
    return [Case.from_dict(whole)]


def json_fault(error: json.JSONDecodeError) -> str:
    """Some of Python's messages end in words that lead up to a position."""
    return error.msg.removesuffix(" at").removesuffix(" starting")


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    """`json.loads`, with a fault's line and column in a sentence about `name`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        is_trailing = text[: error.pos].rstrip().endswith(",") and text.startswith(("]", "}"), error.pos)
        cause = "a comma stands before the closing bracket" if is_trailing else json_fault(error)
        raise TokvizError(f"{name} is not valid JSON at {place} ({cause}): mend it there.") from None
    except (ValueError, RecursionError):
        raise TokvizError(f"{name} is nested too deeply or holds a huge number: simplify it.") from None


def _is_object(line: str) -> bool:
    return line.lstrip().startswith("{") and line.rstrip().endswith("}")


def _line(line: str, number: int, name: str) -> Case | TokvizError:
    try:
        return _case(parse_json(line, name, number), f"{name}, line {number}")
    except TokvizError as error:
        return error


def _case(data: object, place: str) -> Case | TokvizError:
    try:
        return Case.from_dict(data)
    except TokvizError as error:
        return TokvizError(f"{place}: {error}")
