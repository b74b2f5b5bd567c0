"""Picking a column by its name, or by what it holds."""

import difflib
import re

from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import USUAL_NAMES, folded
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote


def find_column(census: Census, name: str) -> str:
    names = list(census.columns)
    matches = [name] if name in names else [each for each in names if folded(each) == folded(name)]
    if len(matches) == 1:
        return matches[0]
    if matches := matches or [each for each in names if each.startswith(f"{name} (")]:
        raise TokvizError(
            f"{census.name} has several columns called {quote(name)}: pick from {listing(map(quote, matches))}."
        )
    close = difflib.get_close_matches(name, names, n=1)
    remedy = f"did you mean {quote(close[0])}?" if close else "pick one of them."
    raise TokvizError(f"{census.name} has no column {quote(name)}, only {listing(map(quote, names), 12)}: {remedy}")


def suggest_column(census: Census, taken: list[str]) -> str:
    """Of the columns that most rows have, the one with a usual name or, failing that, with the most words."""
    columns = census.columns
    rows = {name: max(each.texts, each.chats) for name, each in columns.items() if name not in taken}
    most = max((rows[name] for name in rows if columns[name].holds_text), default=0)

    def rank(name: str) -> tuple[bool, bool, int, int, int]:
        usual = folded(re.sub(r" \(\d+\)$", "", name))
        place = USUAL_NAMES.index(usual) if usual in USUAL_NAMES else len(USUAL_NAMES)
        return rows[name] > 0, 10 * rows[name] >= most, -place, columns[name].words, columns[name].characters

    best = max(sorted(rows, key=folded), key=rank, default=None)
    if best is None or (census.rows and not rows[best]):
        raise TokvizError(f"{census.name} has no column that holds text, only {listing(map(quote, columns), 12)}.")
    return best
