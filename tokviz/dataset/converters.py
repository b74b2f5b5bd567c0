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


def with_calls(message: dict[str, Any], given: Any) -> dict[str, Any]:
    """The message with one call or several, in the form that templates read."""
    calls = parsed(given)
    functions = [
        call | {"name": call["name"], "arguments": parsed(call.get("arguments") or {})}
        for call in (calls if isinstance(calls, list) else [calls])
    ]
    wrapped = [{"type": "function", "function": function} for function in functions]
    return {"content": ""} | message | {"tool_calls": [*message.get("tool_calls", ()), *wrapped]}


def read_messages(value: Any) -> list[dict[str, Any]]:
    """Messages with a role and a content, also from ShareGPT's "from" and "value" and OpenAI's older function_call."""
    roles = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}
    messages: list[dict[str, Any]] = []
    given = parsed(value)
    for each in map(parsed, [given] if isinstance(given, dict) else given):
        # Arrow gives each message every key that any message has.
        message = {key: item for key, item in each.items() if item is not None}
        if "role" not in message:
            source = message.pop("from")
            message["role"] = roles.get(source, source)
            if source == "function_call":
                message["function_call"] = message.pop("value")
            elif "value" in message:
                message["content"] = message.pop("value")
        if call := message.pop("function_call", None):
            message = with_calls(message, call)
        if message["role"] == "function" and any("tool_calls" in earlier for earlier in messages):
            message["role"] = "tool"
        messages.append(message)
    return messages


def chat_of(row: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, Any]:
    """The messages with the row's system prompt, tools and template variables."""
    if row.get("system") and messages[0]["role"] != "system":
        messages = [{"role": "system", "content": row["system"]}, *messages]
    tools = parsed(row.get("tools") or row.get("functions") or None) or []
    tools = [parsed(tool) for tool in ([tools] if isinstance(tools, dict) else tools)]
    wrapped = [tool if "function" in tool else {"type": "function", "function": tool} for tool in tools]
    given = parsed(row.get("chat_template_kwargs") or None) or {}
    variables = {key: value for key, value in given.items() if value is not None}
    return {"messages": messages, "tools": wrapped or None, "variables": variables}


def with_plain_contents(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For a template that takes no list of parts: the text of the parts, joined."""

    def text_of(part: Any) -> str:
        text = part.get("text") if isinstance(part, dict) else part
        return text if isinstance(text, str) else ""

    return [
        message | {"content": "".join(map(text_of, message["content"]))}
        if isinstance(message.get("content"), list)
        else message
        for message in messages
    ]


def from_messages(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [chat_of(row, read_messages(row["messages"]))]


def alpaca_prompt(row: dict[str, Any]) -> list[dict[str, Any]]:
    exchanges = (zip(("user", "assistant"), each, strict=True) for each in parsed(row.get("history") or None) or [])
    earlier = [{"role": role, "content": text} for exchange in exchanges for role, text in exchange]
    question = row["instruction"] + ("\n" + row["input"] if row.get("input") else "")
    return [*earlier, {"role": "user", "content": question}]


def from_alpaca(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [chat_of(row, [*alpaca_prompt(row), {"role": "assistant", "content": row["output"]}])]


def holds_messages(value: Any) -> bool:
    if not isinstance(value, str):
        return True
    start = "".join(value[:60].split())
    if start.startswith(("[{'", '[{"')):
        return any(f"{key}{mark}:" in value for key in ("role", "from") for mark in "'\"")
    # An answer may itself be JSON, with such a key.
    speaker = r"""["'](role|from)["']: ?["'](assistant|gpt)["']"""
    return start.startswith(("{'", '{"')) and bool(re.search(speaker, value))


def as_messages(value: Any, role: str) -> list[dict[str, Any]]:
    """A list of messages, or else a text as one message."""
    return read_messages(value) if holds_messages(value) else [{"role": role, "content": value}]


def after_prompt(row: dict[str, Any], prompt: list[dict[str, Any]], completion: list[dict[str, Any]]) -> dict[str, Any]:
    """The answers inside a prompt are not learned."""
    earlier = [message | {"weight": 0} if message["role"] == "assistant" else message for message in prompt]
    chat = chat_of(row, earlier + completion)
    return chat | {"prompt_messages": len(chat["messages"]) - len(completion)}


def from_chat_completion(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [after_prompt(row, as_messages(row["prompt"], "user"), as_messages(row["completion"], "assistant"))]


def from_prompt(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [chat_of(row, as_messages(row["prompt"], "user"))]


def from_text_completion(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"prompt": row["prompt"], "completion": row["completion"]}]


def shared_start(chosen: Any, rejected: Any) -> int:
    """How many messages or characters TRL takes for the prompt, in sides that hold it themselves."""
    for at, (one, other) in enumerate(zip(chosen, rejected, strict=False)):
        if one != other:
            return at - 1 if at and chosen[at - 1] == " " else at
    return max(min(len(chosen), len(rejected)) - 1, 0)


def prompt_beside(row: dict[str, Any], chosen: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """The key of a preference's prompt, and its messages. There is none where the sides hold it themselves."""
    keys = [key for key in ("prompt", "messages", "instruction", "input") if row.get(key)]
    # Beside a whole conversation, a text is only its last question.
    key = min(keys, key=lambda each: not holds_messages(row[each]), default="")
    if not key:
        return "", []
    prompt = alpaca_prompt(row) if key == "instruction" else as_messages(row[key], "user")
    if chosen[0]["role"] != "assistant":
        is_apart = key == "prompt" and holds_messages(row[key]) and chosen[: len(prompt)] != prompt
        return (key, prompt) if is_apart else ("", [])
    return key, prompt[: -len(chosen)] if key == "messages" and prompt[-len(chosen) :] == chosen else prompt


def from_chat_preference(row: dict[str, Any]) -> list[dict[str, Any]]:
    sides = [as_messages(row[side], "assistant") for side in ("chosen", "rejected")]
    _, prompt = prompt_beside(row, sides[0])
    shared = 0 if prompt else shared_start(*sides)
    return [after_prompt(row, prompt + side[:shared], side[shared:]) for side in sides]


def from_text_preference(row: dict[str, Any]) -> list[dict[str, Any]]:
    sides = [row["chosen"], row["rejected"]]
    if not all(isinstance(side, str) for side in sides):
        raise TypeError("chosen and rejected must be texts")
    asked = [row[key] for key in (["prompt"] if row.get("prompt") else ["instruction", "input"]) if row.get(key)]
    shared = 0 if asked or row.get("prompt") == "" else shared_start(*sides)
    prompt = "\n".join([*([row["system"]] if row.get("system") else []), *(asked or [sides[0][:shared]])])
    return [{"prompt": prompt, "completion": side[shared:]} for side in sides]


def questions(row: dict[str, Any]) -> list[dict[str, Any]]:
    """Each question with its context and whatever else stands around it, from any level of SQuAD's nesting."""
    nest = "qas" if "qas" in row else "paragraphs" if "paragraphs" in row else "data"
    around = {key: value for key, value in row.items() if key != nest}
    if nest == "qas":
        return [{**around, "context": row["context"], "answers": None, **each} for each in row["qas"]]
    return [around | each for inner in row[nest] for each in questions(inner)]
