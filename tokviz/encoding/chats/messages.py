"""Faults in messages that show without rendering them: a role by another name, and arguments as a string."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tokviz.encoding.chats.grammar import ROLES
from tokviz.encoding.chats.marking import Message
from tokviz.wording import listing, quote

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


def likely_cause(chat: Sequence[Message], template: str) -> str | None:
    """Why a template may have refused the chat."""
    roles = {
        role: usual_role(role) for role in (message["role"] for message in chat) if is_unknown_role(role, template)
    }
    if any(roles.values()):
        return f"Rename {listing(f'{quote(role)} to {usual}' for role, usual in roles.items() if usual)}."
    functions = (function for message in chat for function in called_functions(message))
    if any(decoded_arguments(function.get("arguments")) is not None for function in functions):
        return "A tool call's arguments are a string here: give them as an object."
    return None
