"""The installed TRL's chat templates, each on a demo tokenizer that has its markers as tokens."""

import re
from importlib.util import find_spec
from pathlib import Path

from tokviz.checkpoints import DEMOS

_SPEC = find_spec("trl")
_FILES = sorted(Path(_SPEC.origin).with_name("chat_templates").glob("*.jinja")) if _SPEC else []
TEMPLATES = {file.stem: file.read_text(encoding="utf-8") for file in _FILES}
# Their generation marks are an answer that owes nothing to tokviz.
TWINS = [name for name in TEMPLATES if name.endswith("_training")]

_CALL = {"type": "function", "id": "call00001", "function": {"name": "look_up", "arguments": {"word": "plum"}}}
_THOUGHT = dict.fromkeys(("reasoning_content", "thinking"), "Trees are tall.")


def message(role, content, **more):
    return {"role": role, "content": content, **more}


ONE = [message("user", "Name a fruit."), message("assistant", "A plum is one.")]
TWO = [*ONE, message("user", "Which tree is tall?"), message("assistant", "The oak is tall.")]
REASONED = [*TWO[:3], TWO[3] | _THOUGHT]
RESULT = message("tool", "Purple and sweet.", name="look_up", tool_call_id="call00001")
TOOL = [ONE[0], message("assistant", "", tool_calls=[_CALL]), RESULT, ONE[1]]


def tokenizer_for(name):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(DEMOS["demo:bpe"], bos_token="<s>", pad_token="<pad>")
    tokenizer.chat_template = TEMPLATES[name]
    text = "".join(tokenizer.apply_chat_template(chat, tokenize=False) for chat in chats_for(tokenizer))
    tokenizer.add_tokens(sorted(set(re.findall(r"<[^<>\s]+>|\[/?[A-Z_]+\]", text))))
    return tokenizer


def chats_for(tokenizer, chats=(ONE, TWO, REASONED, TOOL)):
    """Those of the chats that the template writes whole, each in the form that it takes."""
    whole = []
    for chat in chats:
        in_parts = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in chat]
        whole += [form for form in (chat, in_parts) if _is_whole(tokenizer, form, chat)][:1]
    return whole


def _is_whole(tokenizer, form, chat):
    try:
        text = tokenizer.apply_chat_template(form, tokenize=False)
    except Exception:
        return False
    return all(each["content"] in text for each in chat) and (chat is not TOOL or "look_up" in text)


def marked(tokenizer, chat):
    """The ids, and the labels that the template's own marks give."""
    made = tokenizer.apply_chat_template(chat, return_dict=True, return_assistant_tokens_mask=True)
    labels = [id if on else -100 for id, on in zip(made["input_ids"], made["assistant_masks"], strict=True)]
    return {"input_ids": made["input_ids"], "labels": labels}
