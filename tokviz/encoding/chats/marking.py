"""Finding where each message's content stands in a rendered chat.

Rendering ever longer prefixes of the chat does not work: many templates write a turn differently once another
follows it. So the chat is rendered a second time with marks around its contents.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from tokviz.case import Span

Message = dict[str, Any]

# Noncharacters, which no text is meant to hold.
_OPEN, _NUMBERED, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARK = re.compile(f"([{_OPEN}{_CLOSE}])(\\d+){_NUMBERED}")
# JSON and Python may write a mark as an escape.
_WRITTEN_MARK = re.compile(rf"([{_OPEN}{_CLOSE}]|\\ufdd[02])(\d{{1,9}})(?:{_NUMBERED}|\\ufdd1)")
_AROUND = 16
# A shorter text must stand as whole words, where nothing around it is known.
_LONG_ENOUGH = 12
# Templates cut contents at these tags, so the stretches between them are marked one by one.
_THINK_TAGS = re.compile(r"(</?think>)")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


class Part(NamedTuple):
    """A stretch of one message's text, and the places where the template put it."""

    message: int
    text: str
    is_reasoning: bool
    spans: tuple[Span, ...] = ()


def mark(chat: Sequence[Message]) -> tuple[list[Message], list[Part]]:
    """The chat with its parts marked. Marks go inside a part's whitespace, so that `trim` still works."""
    parts: list[Part] = []

    def wrap(text: str, message: int, is_reasoning: bool) -> str:
        core = text.strip()
        if not core:
            return text
        parts.append(Part(message, core, is_reasoning))
        tag = f"{len(parts) - 1}{_NUMBERED}"
        return text.replace(core, f"{_OPEN}{tag}{core}{_CLOSE}{tag}", 1)

    def wrap_content(text: str, message: int) -> str:
        pieces = _THINK_TAGS.split(text)
        return "".join(
            piece if place % 2 else wrap(piece, message, "</think>" in pieces[place:])
            for place, piece in enumerate(pieces)
        )

    marked = []
    for number, message in enumerate(chat):
        changes: Message = {}
        if reasoning := next((message[key] for key in REASONING_KEYS if isinstance(message.get(key), str)), None):
            wrapped = wrap(reasoning, number, True)
            changes = {key: wrapped for key in REASONING_KEYS if message.get(key) == reasoning}
        content = message.get("content")
        if isinstance(content, str):
            changes["content"] = wrap_content(content, number)
        elif isinstance(content, list):
            changes["content"] = [
                {**block, "text": wrap_content(block["text"], number)}
                if isinstance(block, dict) and isinstance(block.get("text"), str)
                else block
                for block in content
            ]
        marked.append({**message, **changes})
    return marked, parts


def locate(parts: list[Part], rendered: str, marked: str | None) -> list[Part]:
    """The parts with their spans. Where marks change the result, it searches."""
    if marked is None or _MARK.sub("", marked) != rendered:
        return _search(parts, rendered, marked or "")
    spans: list[list[Span]] = [[] for _ in parts]
    opened: dict[int, int] = {}
    removed = 0
    for found in _MARK.finditer(marked):
        part, at = int(found[2]), found.start() - removed
        removed += len(found[0])
        if found[1] == _OPEN:
            opened[part] = at
        elif part in opened and part < len(parts):
            spans[part].append((opened.pop(part), at))
    return [part._replace(spans=tuple(found)) for part, found in zip(parts, spans, strict=True)]


def _search(parts: list[Part], rendered: str, marked: str) -> list[Part]:
    leads, trails = _surroundings(marked)
    located, reached = [], 0
    for number, part in enumerate(parts):
        span = next(_places(part.text, leads.get(number, ""), trails.get(number, ""), rendered, reached), None)
        located.append(part._replace(spans=(span,)) if span else part)
        reached = max(reached, span[1]) if span else reached
    return located


def _surroundings(marked: str) -> tuple[dict[int, str], dict[int, str]]:
    """By part, what the template wrote just before it, and just after it."""
    leads: dict[int, str] = {}
    trails: dict[int, str] = {}
    pieces = _WRITTEN_MARK.split(marked)
    for before, mark, part, after in zip(pieces[::3], pieces[1::3], pieces[2::3], pieces[3::3], strict=False):
        if mark in (_OPEN, r"\ufdd0"):
            leads.setdefault(int(part), before[-_AROUND:])
        else:
            trails.setdefault(int(part), after[:_AROUND])
    return leads, trails


def _places(text: str, lead: str, trail: str, rendered: str, reached: int) -> Iterator[Span]:
    """Where a text may stand, the likeliest first. A short one can also be part of a header, as "s" is of "user"."""
    quoted = (json.dumps(text, ensure_ascii=False), json.dumps(text), repr(text))
    forms = list(dict.fromkeys([text, *(each[1:-1] for each in quoted)]))
    for (before, after), form in product(((lead, trail), (lead, ""), ("", trail)), forms):
        if (before or after) and (at := rendered.find(before + form + after, reached)) >= 0:
            yield at + len(before), at + len(before + form)
    for start, form in product((reached, 0), forms):
        if len(form) < _LONG_ENOUGH:
            if found := re.compile(rf"(?<!\w){re.escape(form)}(?!\w)", re.ASCII).search(rendered, start):
                yield found.span()
        elif (at := rendered.find(form, start)) >= 0:
            yield at, at + len(form)
