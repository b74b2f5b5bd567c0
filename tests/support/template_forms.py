"""Chat templates with the odd shapes of some public ones, each with what a model must write under it."""

from typing import NamedTuple

from tests.support.trl_templates import message

END = "<|endoftext|>"
NAMES = ("turn", "user", "bot", "system", "sep", "call", "/call", "result", "/result", "/user", "think", "/think")
MARKERS = [{"content": f"<{name}>", "special": True} for name in NAMES]
TOOLS = [{"type": "function", "function": {"name": "look_up", "description": "Looks up.", "parameters": {}}}]
ARGUMENTS = '{"word": "plum"}'
_CALL = "{% for c in m.tool_calls %}<call>{{ c.function.name + c.function.arguments }}</call>{% endfor %}"
CALL = f"<call>look_up{ARGUMENTS}</call>"
_TOOLS = "{% for tool in tools %}{{ tool.function.name }}{% endfor %}"
_SAID = "{{ m.content or '' }}"


def calling(content="", arguments=ARGUMENTS):
    call = {"type": "function", "function": {"name": "look_up", "arguments": arguments}}
    return message("assistant", content, tool_calls=[call])


def chat_with(call):
    return [
        message("user", "Name a fruit."),
        call,
        message("tool", "Purple and sweet."),
        message("assistant", "A plum."),
        message("user", "And a tree?"),
        message("assistant", "An oak."),
    ]


def template(user, answer, result, prompt, head="", tail=""):
    return (
        f"{head}{{% for m in messages %}}{{% if m.role == 'assistant' %}}{answer}"
        f"{{% elif m.role == 'tool' %}}{result}{{% else %}}{user}{{% endif %}}{{% endfor %}}"
        f"{tail}{{% if add_generation_prompt %}}{prompt}{{% endif %}}"
    )


def _after(role, text, otherwise=""):
    return f"{{% if loop.previtem and loop.previtem.role == '{role}' %}}{text}{{% else %}}{otherwise}{{% endif %}}"


class Form(NamedTuple):
    template: str
    # For `chat_with(call)`.
    answers: list[str]
    call: dict = calling()


_CLOSED = [CALL + END, f"A plum.{END}", f"An oak.{END}"]
_NAMED = f"<turn>{{{{ m.role }}}}\n{_SAID}{_CALL}{END}\n"
FORMS = {
    # As Hermes.
    "it raises without tools": Form(
        template(_NAMED, _NAMED, _NAMED, "<turn>assistant\n", f"<turn>system\n{_TOOLS}{END}\n"), _CLOSED
    ),
    # As Command R+.
    "an instruction follows the last message, and a call is not closed": Form(
        template(
            f"<turn><user>{_SAID}{END}",
            f"<turn><bot>{_SAID}{_CALL}{{{{ '' if m.tool_calls else eos_token }}}}",
            f"<turn><system><result>{_SAID}</result>{END}",
            "<turn><bot>",
            f"<turn><system>{_TOOLS}{END}",
            f"<turn><system>Now act.{END}",
        ),
        [CALL, *_CLOSED[1:]],
    ),
    # As DeepSeek V3.1.
    "no header follows a result": Form(
        template(
            f"<user>{_SAID}",
            _after("user", "<bot></think>") + _SAID + _CALL + END,
            f"<result>{_SAID}</result>",
            "{{ '<bot></think>' if messages[-1].role == 'user' }}",
        ),
        _CLOSED,
    ),
    # As the distils of R1.
    "a call needs a content of null, and the prompt opens reasoning": Form(
        template(
            f"<user>{_SAID}",
            _after("tool", "</result>", "<bot>")
            + f"{{% if m.content is not string %}}{_CALL}{{% endif %}}{_SAID}{END}",
            f"<result>{_SAID}",
            "{{ '<bot><think>' if messages[-1].role == 'user' }}",
            tail="{{ '</result>' if messages[-1].role == 'tool' }}",
        ),
        _CLOSED,
        calling(None),
    ),
    # As GigaChat 3.
    "a role's name opens its turn, and a call is a turn of its own": Form(
        template(
            f"{{{{ m.role }}}}<sep>\n{_SAID}{END}\n\n",
            f"assistant<sep>\n{_SAID}{END}\n\n{{% if m.tool_calls %}}function call<sep>\n{_CALL}{END}\n\n{{% endif %}}",
            f"function result<sep>\n{_SAID}{END}\n\n",
            "assistant<sep>\n",
            f"developer system<sep>\nBe kind.{END}\n\n",
        ),
        [f"{END}\n\nfunction call<sep>\n{CALL}{END}", *_CLOSED[1:]],
    ),
    # As Apertus.
    "a result stands inside the answer, which the next question closes": Form(
        template(
            _after("assistant", END) + f"<user>{_SAID}</user>",
            _after("user", "<bot>", "]") + _SAID + _CALL,
            f"[{_SAID}",
            "<bot>",
            "{% for tool in tools or [] %}{{ tool.function.name }}{% endfor %}",
            "{{ ']' if messages[-1].role == 'tool' }}",
        ),
        [CALL, f"A plum.{END}", "An oak."],
    ),
}
