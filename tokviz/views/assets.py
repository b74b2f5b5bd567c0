"""The built front end. `npm run build` makes it from the rest of web/."""

from functools import cache
from pathlib import Path

_WEB = Path(__file__).parents[1] / "web"


@cache
def asset(path: str) -> str:
    return (_WEB / path).read_text(encoding="utf-8")
