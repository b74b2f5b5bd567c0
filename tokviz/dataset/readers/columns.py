"""Finding a column by its name, or by what it holds."""

import difflib
import re
from collections.abc import Iterable

from tokviz.dataset.readers.table import Table
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

# The likeliest first.
USUAL_NAMES = (
    "messages", "conversations", "conversation", "chat", "text", "texts", "content", "sentence", "review", "body",
    "document", "article", "comment", "tweet", "prompt", "instruction", "question", "sentence1", "premise", "文本",
)  # fmt: skip
NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*\s*")
_CHAT = re.compile(r"""\s*\[\s*\{.*["'](?:role|from)["']\s*:""", re.DOTALL)


def folded(name: str) -> str:
    """A name as people mean it: "Review Text " is "review_text"."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def has_usual_name(names: Iterable[str]) -> bool:
    return any(folded(name) in USUAL_NAMES for name in names)


def find_column(table: Table, name: str) -> str:
    matches = [name] if name in table.columns else [each for each in table.columns if folded(each) == folded(name)]
    if len(matches) == 1:
        return matches[0]
    file = quote(table.file.name)
    if matches := matches or [each for each in table.columns if each.startswith(f"{name} (")]:
        raise TokvizError(f"{file} has several columns called {quote(name)}: pick from {listing(map(quote, matches))}.")
    close = difflib.get_close_matches(name, table.columns, n=1)
    remedy = f"did you mean {quote(close[0])}?" if close else "pick one of them."
    raise TokvizError(f"{file} has no column {quote(name)}, only {listing(map(quote, table.columns), 12)}: {remedy}")


def is_chat(value: object) -> bool:
    if isinstance(value, str):
        return bool(_CHAT.match(value))
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and {"role", "from"} & item.keys() for item in items)


def suggest_column(table: Table, taken: list[str]) -> str:
    """The column with a usual name or, failing that, with the most words."""

    def rank(name: str) -> tuple[bool, int, int, int]:
        texts = [str(value) for value in table.first_values[name] if isinstance(value, str) or is_chat(value)]
        worded = [text for text in texts if not NUMBER.fullmatch(text)]
        usual = folded(re.sub(r" \(\d+\)$", "", name))
        place = USUAL_NAMES.index(usual) if usual in USUAL_NAMES else len(USUAL_NAMES)
        return bool(texts), -place, sum(len(text.split()) for text in worded), sum(map(len, worded))

    best = max((name for name in table.columns if name not in taken), key=rank, default=None)
    if best is None or (table.head and not rank(best)[0]):
        columns = listing(map(quote, table.columns), 12)
        raise TokvizError(f"No column of {quote(table.file.name)} holds text to measure: it has {columns}.")
    return best
