"""Where in a chat the pictures, videos and sounds go that a row holds beside its messages.

The scripts that tokviz writes hold the source of these functions, so they use only the standard library and each other.
"""

import re
from typing import Any


def parts_of(content: Any, kinds: list[str]) -> Any:
    """A content as a list of parts, with a placeholder for each mark such as "<image>"."""
    if isinstance(content, list):
        texts = [part.get("text") if isinstance(part, dict) else None for part in content]
        split: list[list[Any]] = [parts_of(text, kinds) if isinstance(text, str) else [] for text in texts]
        return [each for part, pieces in zip(content, split, strict=True) for each in pieces or [part]]
    if not isinstance(content, str):
        return content
    pieces = re.split(f"<({'|'.join(kinds)})>", content) if kinds else [content]
    parts = [{"type": piece} if at % 2 else {"type": "text", "text": piece} for at, piece in enumerate(pieces)]
    return [part for part in parts if part.get("text") != "" or len(parts) == 1]


def parts_in(messages: list[dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    contents = [message["content"] for message in messages if isinstance(message.get("content"), list)]
    return [part for content in contents for part in content if isinstance(part, dict) and part.get("type") == kind]


def so_many(items: list[Any], noun: str) -> str:
    return f"1 {noun}" if len(items) == 1 else f"{len(items)} {noun}s"


def with_media(messages: list[dict[str, Any]], media: dict[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """The messages as lists of parts. `media` has the parts of each kind, such as "image", for the placeholders.

    Those are the parts that hold nothing, or else LLaVA's marks. With neither, the place is the one that TRL takes.
    """
    marked = [kind for kind in media if not parts_in(messages, kind)]
    chat = [
        message | {"content": parts_of(message["content"], marked)} if "content" in message else message
        for message in messages
    ]
    users = [at for at, message in enumerate(messages) if message["role"] == "user"]
    asking = next((at for at in users if isinstance(messages[at]["content"], str)), None)
    for kind, given in media.items():
        if asking is not None and not parts_in(chat, kind):
            chat[asking]["content"][:0] = given
            continue
        held = {kind, "url", "path", "base64", "width", "height", "unread"}
        empty = [id(part) for part in parts_in(chat, kind) if all(part.get(key) is None for key in held)]
        name = {"image": "picture", "audio": "sound"}.get(kind, kind)
        odd = {"type": kind, "unread": f"the chat has {so_many(given, name)} for {so_many(empty, 'placeholder')}"}
        waiting = iter(given)
        for message in chat:
            if isinstance(message.get("content"), list):
                message["content"] = [next(waiting, odd) if id(part) in empty else part for part in message["content"]]
        if len(given) > len(empty):
            first = chat[users[0] if users else 0]
            first["content"] = [odd, *(first.get("content") or [])]
    return chat
