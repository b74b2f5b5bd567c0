"""From a row of each common shape to what a trainer makes of it.

The scripts that tokviz writes hold the source of these functions, so they use only the standard library and each other.
"""

import ast
import json
import re
from typing import Any


def parsed(value: Any) -> Any:
    """A list or an object, which a CSV file or a string column holds as text."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except ValueError:
        # NumPy prints a list without commas, and Python would join its strings.
        item = r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[]}\d])(\s+(?=['"{[\d-]))?"""
        return ast.literal_eval(re.sub(item, lambda found: found[1] + ("," if found[2] else ""), value.strip()))


def read_messages(value: Any) -> list[dict[str, Any]]:
    """Messages with a role and a content, also from ShareGPT's "from" and "value"."""
    roles = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}
    messages, given = [], parsed(value)
    for message in map(parsed, [given] if isinstance(given, dict) else given):
        if message.get("role") is None:
            source, message = (
                message["from"],
                {"role": roles.get(message["from"], message["from"]), "content": message["value"]},
            )
            if source == "function_call":
                calls = parsed(message["content"])
                message["content"], message["tool_calls"] = "", []
                for call in calls if isinstance(calls, list) else [calls]:
                    function = {"name": call["name"], "arguments": parsed(call.get("arguments") or {})}
                    message["tool_calls"].append({"type": "function", "function": function})
        # Arrow gives each message every key that any message has.
        messages.append({key: each for key, each in message.items() if each is not None})
    return messages


def chat_of(row: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """The messages with the row's system prompt and tools."""
    if row.get("system") and messages[0]["role"] != "system":
        messages = [{"role": "system", "content": row["system"]}, *messages]
    tools = parsed(row.get("tools") or None) or []
    tools = [parsed(tool) for tool in ([tools] if isinstance(tools, dict) else tools)]
    wrapped = [tool if "function" in tool else {"type": "function", "function": tool} for tool in tools]
    return {"messages": messages, "tools": wrapped or None}


def with_plain_contents(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For a template that takes no list of parts: the text of the parts, joined."""
    return [
        message | {"content": "".join(part["text"] for part in message["content"] if part["type"] == "text")}
        if isinstance(message.get("content"), list)
        else message
        for message in messages
    ]


def from_messages(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [chat_of(row, read_messages(row["messages"]))]


def from_alpaca(row: dict[str, Any]) -> list[dict[str, Any]]:
    question = row["instruction"] + ("\n" + row["input"] if row.get("input") else "")
    exchanges = [*(parsed(row.get("history") or None) or []), (question, row["output"])]
    turns = [zip(("user", "assistant"), exchange, strict=True) for exchange in exchanges]
    return [chat_of(row, [{"role": role, "content": text} for turn in turns for role, text in turn])]


def as_messages(value: Any, role: str) -> list[dict[str, Any]]:
    """A list of messages, or else a text as one message."""
    is_printed = isinstance(value, str) and "".join(value[:60].split()).startswith(("[{'", '[{"'))
    is_list = not isinstance(value, str) or (
        is_printed and any(f"{key}{mark}:" in value for key in ("role", "from") for mark in "'\"")
    )
    return read_messages(value) if is_list else [{"role": role, "content": value}]


def from_chat_completion(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [chat_of(row, as_messages(row["prompt"], "user") + as_messages(row["completion"], "assistant"))]


def from_text_completion(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"prompt": row["prompt"], "completion": row["completion"]}]


def from_chat_preference(row: dict[str, Any]) -> list[dict[str, Any]]:
    """A side that does not begin with the assistant holds its prompt itself."""
    sides = [as_messages(row[side], "assistant") for side in ("chosen", "rejected")]
    prompt = as_messages(row["prompt"], "user") if sides[0][0]["role"] == "assistant" else []
    return [chat_of(row, prompt + side) for side in sides]


def from_text_preference(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"prompt": row.get("prompt") or "", "completion": row[side]} for side in ("chosen", "rejected")]


def questions(row: dict[str, Any]) -> list[dict[str, Any]]:
    """Each question with its context, from any level of SQuAD's nesting."""
    if "qas" in row:
        return [
            {"question": each["question"], "context": row["context"], "answers": each.get("answers")}
            for each in row["qas"]
        ]
    return [each for inner in (row["paragraphs"] if "paragraphs" in row else row["data"]) for each in questions(inner)]
