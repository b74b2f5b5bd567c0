"""Faults in messages that show without rendering them: a role by another name, and arguments as a string."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tokviz.case.inputs import strings
from tokviz.encoding.chats.grammar import ROLES
from tokviz.encoding.chats.marking import Message

_OTHER_NAMES = {
    "system": ("developer", "instruction", "instructions"),
    "user": ("human", "prompter", "customer", "question"),
    "assistant": ("gpt", "chatgpt", "bot", "chatbot", "model", "ai", "agent", "answer"),
    "tool": ("function", "observation", "ipython", "tool_response", "function_response", "environment"),
}


@lru_cache(maxsize=256)
def usual_role(role: str) -> str | None:
    """The role that templates know, for one that data sets give another name."""
    name = role.strip().lower()
    return next((usual for usual, names in _OTHER_NAMES.items() if name in (usual, *names)), None)


def is_unknown_role(role: str, template: str) -> bool:
    """A template that knows an unusual role has its name in quotation marks."""
    return role not in ROLES and not re.search(rf"""["']{re.escape(role)}["']""", template)


def called_functions(message: Message) -> list[dict[str, Any]]:
    calls = message.get("tool_calls")
    functions = (
        (call.get("function", call) for call in calls if isinstance(call, dict)) if isinstance(calls, list) else ()
    )
    return [function for function in functions if isinstance(function, dict)]


def decoded_arguments(arguments: object) -> dict[str, Any] | None:
    """The object inside arguments that are a string of JSON, however often it was encoded."""
    if not isinstance(arguments, str):
        return None
    try:
        inner = json.loads(arguments)
    except (ValueError, RecursionError):
        return None
    return inner if isinstance(inner, dict) else decoded_arguments(inner)


def calls_in(chat: Sequence[Message]) -> list[tuple[int, str]]:
    """The number of each call's message, with the tool's name."""
    return [
        (number, str(function["name"]))
        for number, message in enumerate(chat)
        if "tool_calls" in message
        for function in called_functions(message)
        if function.get("name")
    ]


def lost_calls(chat: Sequence[Message], text: str, has_tools: bool) -> tuple[tuple[int, str], ...]:
    """The list of tools names each of them too, before the first message, and so may a content."""
    question = next((message.get("content") for message in chat if message["role"] == "user"), None)
    start = max(text.find(question.strip()), 0) if has_tools and isinstance(question, str) else 0
    if not (calls := list(calls_in(chat))):
        return ()
    rest = text[start:]
    for content in strings([message.get("content") for message in chat]):
        rest = rest.replace(content.strip(), " ", 1) if any(name in content for _, name in calls) else rest
    return tuple((number, name) for number, name in calls if name not in rest)
