"""Numbers, lists, words and other people's text, as they appear inside a sentence."""

import unicodedata
from collections.abc import Iterable

import regex

_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}
_UNSEEN = regex.compile(r"(?V1)[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]--[ \p{Cn}]]")
_STEERING = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}]")
# A letter or digit of a script that puts spaces between its words. It needs regex's V1.
SPACED = r"[[\p{L}\p{N}\p{M}\p{Join_Control}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
# The \w of `re` lacks vowel signs and joiners. Some scripts have an apostrophe, a dot or a hyphen inside a word.
WORD = regex.compile(r"[\p{L}\p{N}]\w*(?:['’·׳״\xad\u0f0b\u180e\u2060-]\w+)*")


def count(number: int, noun: str) -> str:
    """`count(1200, "token")` is "1,200 tokens"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A share, never rounded to none or to all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def visible(text: str) -> str:
    """The text with invisible characters spelled out, so that none can hide or steer a terminal."""
    return _UNSEEN.sub(lambda match: _ESCAPES.get(match[0], f"<U+{ord(match[0]):04X}>"), text)


def harmless(text: str) -> str:
    """The text with only those characters spelled out that could steer a terminal or turn a line around."""
    return _STEERING.sub(lambda match: visible(match[0]), text)


def quote(text: str, most: int = 60) -> str:
    """The text in quotation marks, shortened in the middle when it is long."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-(most // 2) :]}"
    return f"“{visible(text)}”"


def character_name(character: str) -> str:
    """A character as someone could search for it: “深”, or U+200B ZERO WIDTH SPACE."""
    if character == "\n":
        return "the newline"
    if not _UNSEEN.match(character):
        return quote(character)
    return f"U+{ord(character):04X} {unicodedata.name(character, '(a control character)')}"


def listing(items: Iterable[str], most: int = 5) -> str:
    """The distinct items as "a, b and c", or as "a, b and 7 more"."""
    shown = list(dict.fromkeys(items))
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def sentence_case(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def unquoted(typed: str) -> str:
    """A name or a path without the quotation marks that “Copy as path” puts around it."""
    return typed.strip().strip("\"'")
