"""Finding where each message's content stands in a rendered chat.

Rendering ever longer prefixes of the chat does not work: many templates write a turn differently once another
follows it. So the chat is rendered a second time with marks around its contents.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

Message = dict[str, Any]

# Noncharacters, which no text is meant to hold.
_OPEN, _NUMBERED, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARK = re.compile(f"([{_OPEN}{_CLOSE}])(\\d+){_NUMBERED}")
# Templates cut contents at these tags, so the stretches between them are marked one by one.
_THINK_TAGS = re.compile(r"(</?think>)")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


@dataclass(frozen=True)
class Part:
    """A stretch of one message's text, and the places where the template put it."""

    message: int
    text: str
    is_reasoning: bool
    spans: tuple[tuple[int, int], ...] = ()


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
        return _search(parts, rendered)
    spans: list[list[tuple[int, int]]] = [[] for _ in parts]
    opened: dict[int, int] = {}
    removed = 0
    for found in _MARK.finditer(marked):
        part, at = int(found[2]), found.start() - removed
        removed += len(found[0])
        if found[1] == _OPEN:
            opened[part] = at
        elif part in opened and part < len(parts):
            spans[part].append((opened.pop(part), at))
    return [replace(part, spans=tuple(own)) for part, own in zip(parts, spans, strict=True)]


def _search(parts: list[Part], rendered: str) -> list[Part]:
    located, reached = [], 0
    for part in parts:
        forms = (part.text, json.dumps(part.text, ensure_ascii=False)[1:-1], repr(part.text)[1:-1])
        hits = ((rendered.find(form, start), len(form)) for start in (reached, 0) for form in forms)
        if hit := next((hit for hit in hits if hit[0] >= 0), None):
            part = replace(part, spans=((hit[0], sum(hit)),))
            reached = max(reached, sum(hit))
        located.append(part)
    return located
