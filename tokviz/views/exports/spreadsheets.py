"""Keeping someone's text from running as a formula."""

import re

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def as_text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
