"""Examples of what goes wrong when a chat model is trained."""

from collections.abc import Mapping
from typing import Unpack

from tokviz.case.labels import IGNORED
from tokviz.checkpoints.reference import CHAT_MODEL
from tokviz.ui.case_keys import OptionalKeys
from tokviz.ui.examples.example import Example

# The chat model's ids: "Be brief.", "Name a fruit." and "And a tree?", each with its header and its end.
_SYSTEM = [1, 9690, 198, 6077, 5453, 30, 2, 198]
_FIRST = [1, 4093, 198, 5820, 253, 4354, 30, 2, 198]
_SECOND = [1, 4093, 198, 3528, 253, 3187, 47, 2, 198]
# The assistant's header, "A plum." and "An oak." with their end markers, and a line break.
_HEADER, _PLUM, _OAK, _BREAK = [1, 520, 9531, 198], [49, 18526, 30, 2], [2089, 16033, 30, 2], [198]
_ASKED = _SYSTEM + _FIRST + _HEADER

_CHAT = [{"role": "user", "content": "Name a fruit."}, {"role": "assistant", "content": "A plum."}]
_TURNS = """\
{% for message in messages %}
<|im_start|>{{ message.role }}
{% if message.role == "assistant" %}
{% generation %}{{ message.content }}{% for call in message.tool_calls %}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{%- endfor %}<|im_end|>{% endgeneration %}{{ "" }}
{% else %}
{{ message.content }}<|im_end|>
{% endif %}
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
"""


def _example(title: str, note: str, shows: str | None, **keys: Unpack[OptionalKeys]) -> Example:
    return Example(title, note, {"checkpoint": CHAT_MODEL, "task": "train", **keys}, shows)


def _row(*stretches: list[int]) -> dict[str, list[list[int]]]:
    """The stretches are masked and learned in turn."""
    labels = [id if place % 2 else IGNORED for place, ids in enumerate(stretches) for id in ids]
    return {"input_ids": [[id for ids in stretches for id in ids]], "labels": [labels]}


def _with_tool(arguments: object) -> OptionalKeys:
    call = {"type": "function", "function": {"name": "look_up", "arguments": arguments}}
    calling: list[Mapping[str, object]] = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "plum"},
    ]
    chat = [_CHAT[0], *calling, _CHAT[1]]
    return {"chats": [chat], "chat_template": _TURNS + "{% endif %}", "label_rule": "answer"}


CONVERSATIONS = (
    _example("Which text does my model learn?", "a tool call, done right", None, **_with_tool({"kind": "fruit"})),
    _example(
        "It asks itself the next question",
        "a learned question",
        "wrong-turn-learned",
        batch=_row(_ASKED, _PLUM + _BREAK + _SECOND + _HEADER + _OAK),
    ),
    _example(
        "Its answers begin oddly",
        "off by one token",
        "answer-partly-learned",
        batch=_row(_ASKED, _PLUM, _BREAK + _SECOND + _HEADER + _OAK[:1], _OAK[1:]),
    ),
    _example("Its long answers never end", "a cut answer", "answer-truncated", batch=_row(_ASKED, _PLUM[:2])),
    _example(
        "It mixes conversations up",
        "packing",
        "packed-without-positions",
        batch=_row(_ASKED, _PLUM, _BREAK + _SYSTEM + _SECOND + _HEADER, _OAK),
    ),
    _example(
        "My prompts hold markers twice",
        "a template applied twice",
        "template-applied-twice",
        task="generate",
        add_generation_prompt=True,
        chats=[[{"role": "user", "content": "<|im_start|>user\nName a fruit.<|im_end|>\n"}]],
    ),
    _example(
        "My data says human and gpt",
        "roles",
        "unknown-role",
        label_rule="mask",
        chats=[[message | {"role": role} for message, role in zip(_CHAT, ("human", "gpt"), strict=True)]],
    ),
    _example(
        "It is good in training and bad when served",
        "another prompt",
        "prompt-not-a-prefix",
        label_rule="answer",
        chats=[_CHAT],
        chat_template=_TURNS + "<think>\n{% endif %}",
    ),
    _example("Its tool calls do not parse", "arguments", "arguments-encoded-twice", **_with_tool('{"kind": "fruit"}')),
    _example(
        "My DPO loss stays at 0.693",
        "a preference pair",
        "chosen-equals-rejected",
        batch={"prompt_ids": [_ASKED], "chosen_ids": [_PLUM], "rejected_ids": [_PLUM]},
    ),
)
