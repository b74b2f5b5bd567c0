"""Other forms of the same messages. Templates differ in which they take, and only a render tells."""

import json
import re
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations
from math import inf
from typing import Any, NamedTuple

from tokviz.encoding.chats.marking import REASONING_KEYS, Message
from tokviz.encoding.chats.messages import decoded_arguments, is_unknown_role, usual_role
from tokviz.wording import listing, quote

Chat = Sequence[Message]
# How badly a text renders a chat.
Harm = Callable[[Chat, str], int]
_MOST_AT_ONCE = 3


class Mend(NamedTuple):
    label: str
    # The cause, and its remedy.
    advice: str
    # The keys of a message that change, and Python that does the same to `message`.
    changes: Callable[[Message], Message]
    code: str


def _is_text_in_parts(content: object) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("text"), str) for part in content
    )


def _arguments(convert: Callable[[Any], Any]) -> Callable[[Message], Message]:
    """`convert` gives None for arguments that are to stay."""

    def changed(call: Any) -> Any:
        if not isinstance(call, dict):
            return call
        if "function" in call:
            return call | {"function": changed(call["function"])}
        converted = convert(call.get("arguments"))
        return call if converted is None else call | {"arguments": converted}

    return lambda message: (
        {"tool_calls": list(map(changed, calls))} if isinstance(calls := message.get("tool_calls"), list) else {}
    )


_EACH_CALL = """\
import json

for call in message.get("tool_calls") or []:
    function = call.get("function", call)
"""
AS_OBJECTS = Mend(
    "Give the arguments as an object",
    "A tool call's arguments are a string here, as in OpenAI's format: give them as an object.",
    _arguments(decoded_arguments),
    _EACH_CALL + '    while isinstance(function["arguments"], str):\n'
    '        function["arguments"] = json.loads(function["arguments"])',
)
AS_STRINGS = (
    Mend(
        "Give an empty content",
        'A content is null or missing, and the template wants a string: give "".',
        lambda message: {"content": ""} if message.get("content") is None else {},
        'message["content"] = message.get("content") or ""',
    ),
    Mend(
        "Give each content as a string",
        "A content is a list of parts, and the template wants a string: join their texts.",
        lambda message: (
            {"content": "".join(part["text"] for part in message["content"])}
            if _is_text_in_parts(message.get("content"))
            else {}
        ),
        'if isinstance(message.get("content"), list):\n'
        '    message["content"] = "".join(part["text"] for part in message["content"])',
    ),
)
_FORMS = (
    *AS_STRINGS,
    Mend(
        "Give no content beside a call",
        "The template writes a tool call only beside a content of null: give that in place of an empty one.",
        lambda message: {"content": None} if message.get("tool_calls") and not message.get("content") else {},
        'if message.get("tool_calls") and not message.get("content"):\n    message["content"] = None',
    ),
    Mend(
        "Give each content as a list of parts",
        'A content is a string, and the template wants a list of parts: give [{"type": "text", "text": …}].',
        lambda message: (
            {"content": [{"type": "text", "text": message["content"]}]}
            if isinstance(message.get("content"), str)
            else {}
        ),
        'if isinstance(message.get("content"), str):\n'
        '    message["content"] = [{"type": "text", "text": message["content"]}]',
    ),
    AS_OBJECTS,
    Mend(
        "Give the arguments as a string",
        "A tool call's arguments are an object here, and the template wants a string: give them as JSON.",
        _arguments(lambda given: json.dumps(given, ensure_ascii=False) if isinstance(given, dict) else None),
        _EACH_CALL + '    if isinstance(function["arguments"], dict):\n'
        '        function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)',
    ),
)


def renaming(roles: Sequence[str]) -> list[Mend]:
    """For those of the roles that have a usual name, if any has."""
    names = {role: usual for role in roles if (usual := usual_role(role))}
    if not names:
        return []
    return [
        Mend(
            f"Rename {listing(f'{role} to {usual}' for role, usual in names.items())}",
            f"Rename {listing(f'{quote(role)} to {usual}' for role, usual in names.items())}.",
            lambda message: {"role": names.get(message["role"], message["role"])},
            f'roles = {json.dumps(names)}\nmessage["role"] = roles.get(message["role"], message["role"])',
        )
    ]


def moving_reasoning(template: str) -> list[Mend]:
    """To the key that the template names, if it names one."""
    read = next((key for key in REASONING_KEYS if re.search(rf"""[."']{key}\b""", template)), None)
    if read is None:
        return []
    others = [key for key in REASONING_KEYS if key != read]

    def moved(message: Message) -> Message:
        reasoning = next(filter(None, map(message.get, (read, *others))), None)
        return {read: reasoning} if reasoning else {}

    return [
        Mend(
            f"Give the reasoning as {read}",
            f"The template reads reasoning from the key {read}: put it there.",
            moved,
            f"for key in {json.dumps(others)}:\n"
            f'    if message.get(key) and not message.get("{read}"):\n'
            f'        message["{read}"] = message[key]',
        )
    ]


def all_mends(chat: Chat, template: str) -> list[Mend]:
    roles = [message["role"] for message in chat if is_unknown_role(message["role"], template)]
    return [*renaming(roles), *_FORMS, *moving_reasoning(template)]


def mended(chat: Chat, *mends: Mend) -> list[Message]:
    return [reduce(lambda message, mend: message | mend.changes(message), mends, each) for each in chat]


def best_mends(
    chat: Chat, mends: Sequence[Mend], render: Callable[[list[Chat]], list[str | None]], harm: Harm, text: str | None
) -> tuple[Mend, ...]:
    """The fewest mends that do the least harm, if that is less than in `text`, which is None for a refused chat."""
    useful = [mend for mend in mends if mended(chat, mend) != list(chat)]
    choices = [choice for size in range(_MOST_AT_ONCE) for choice in combinations(useful, size + 1)]
    chats: list[Chat] = [mended(chat, *choice) for choice in choices]
    best: tuple[Mend, ...] = ()
    least = inf if text is None or not chats else harm(chat, text)
    for choice, changed, written in zip(choices, chats, render(chats) if chats else (), strict=True):
        if written is not None and not printed_lists(changed, written) and (left := harm(changed, written)) < least:
            best, least = choice, left
    return best


def printed_lists(chat: Chat, text: str) -> list[str]:
    """The lists of parts that stand in the text with their brackets and keys. A tool's result may be any JSON."""
    contents = (message.get("content") for message in chat if message["role"] != "tool")
    lists = (content for content in contents if content and _is_text_in_parts(content))
    return [form for each in lists for form in (str(each), json.dumps(each, ensure_ascii=False)) if form in text]
