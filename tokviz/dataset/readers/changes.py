"""Where tokviz changes a row in order to read it, or reads it as only some trainers do."""

from collections.abc import Iterator
from typing import Any

from tokviz.dataset import converters
from tokviz.dataset.converters import as_messages, holds_messages, parsed, prompt_beside

# What tokviz does, and what trainers do.
CHANGES = {
    "roles": (
        "ShareGPT's roles, such as “human” and “gpt”, are read as “user” and “assistant”.",
        "LLaMA-Factory and axolotl do that. TRL gives the template “gpt” as it is, so rename them first.",
    ),
    "function_call": (
        "The older “function_call” and “functions” are read as “tool_calls” and “tools”.",
        "TRL converts neither, and most templates then leave the call out.",
    ),
    "weight": ('Messages with "weight": 0 are not learned.', "That is OpenAI's rule. TRL learns them like any other."),
    "parts": (
        "Contents that are lists of parts are joined, as this template takes only text.",
        "TRL passes the list on, so the template raises or prints it. Join them first.",
    ),
    "other parts": ("Parts with no “text” are left out.", "Their tokens are not counted."),
    "marks": (
        "“<image>” in a text is read as the place of a picture.",
        "LLaVA and LLaMA-Factory do that. TRL leaves it in the text, and puts the pictures before the first question.",
    ),
    "texts as chats": (
        "Texts beside pictures are read as a chat, in the checkpoint's template.",
        "TRL gives such texts to the processor as they are, so they must hold its image token.",
    ),
    "system": ("The system column is put before the prompt.", "TRL does not read that column."),
    "second system": (
        "The system column is left out where the chat has a system message.",
        "Its tokens are not counted.",
    ),
    "prompt": (
        "The prompt is taken from other columns than “prompt”.",
        "LLaMA-Factory, axolotl and hosted services read such rows, each in its own format. TRL reads only “prompt”.",
    ),
    "second prompt": (
        "The prompt is counted once, though more than one column holds one.",
        "TRL puts a “prompt” column before each side, or raises if only one of them is a list. It reads no other.",
    ),
    "texts as messages": (
        "A text or a single message beside a chat is read as a list of one message.",
        "TRL needs the prompt and its answers all as lists, or all as texts.",
    ),
    "text": ("The instruction and its output are read, and not the “text” column.", "TRL trains on “text” alone."),
    "eos": (
        "EOS is appended to each text that lacks it.",
        "TRL's SFTTrainer does that. With a plain Trainer, append it yourself, or the model never learns to stop.",
    ),
    "bos": (
        "A text that starts with BOS gets no second one.",
        "TRL sees to that. A plain call of the tokenizer adds another, unless add_special_tokens=False.",
    ),
}
_PROMPTS = ("prompt", "messages", "instruction", "input")


def changes_in(row: dict[str, Any], convert: object, prompt_column: str) -> Iterator[str]:
    """The keys of `CHANGES` for a row that `convert` has read."""
    if convert is converters.from_text_preference:
        yield from ["system"] if row.get("system") else []
        has_other = row.get("instruction") or row.get("input")
        yield from ["prompt"] if (prompt_column != "prompt" if row.get("prompt") else has_other) else []
        yield from ["second prompt"] if row.get("prompt") and has_other else []
    if convert in (converters.from_text_preference, converters.from_text_completion):
        return
    used = [key for key in ("messages", "prompt", "completion") if row.get(key)]
    if convert is converters.from_chat_preference:
        key, _ = prompt_beside(row, as_messages(row["chosen"], "assistant"))
        used = [*filter(None, [key]), "chosen", "rejected"]
        yield from ["prompt"] if key and (key, prompt_column) != ("prompt", "prompt") else []
        if any(row.get(each) and each != key and (key, each) != ("instruction", "input") for each in _PROMPTS):
            yield "second prompt"
    values = [parsed(row[key]) for key in used if holds_messages(row[key])]
    if used[:1] == ["prompt"] and 0 < sum(isinstance(each, list) for each in values) < len(used):
        yield "texts as messages"
    messages = [parsed(each) for value in values for each in ([value] if isinstance(value, dict) else value)]
    for message in messages:
        source = message.get("from") if message.get("role") is None else None
        yield from ["roles"] if source in ("human", "gpt", "function_call", "observation") else []
        yield from ["function_call"] if message.get("function_call") else []
        yield from ["weight"] if message.get("weight") == 0 and _speaker(message) in ("assistant", "gpt") else []
    yield from ["function_call"] if row.get("functions") and not row.get("tools") else []
    if row.get("system") and messages:
        first = messages[0]
        if _speaker(first) != "system":
            yield "system"
        elif row["system"] not in first.values():
            yield "second system"


def _speaker(message: dict[str, Any]) -> object:
    return message.get("role") or message.get("from")
