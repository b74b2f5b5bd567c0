"""A case's chats as strings, with what is known about each turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.reference import CHAT_MODEL
from tokviz.encoding.chats.marking import Message, Part, locate, mark
from tokviz.encoding.chats.process import run_template
from tokviz.errors import TokvizError
from tokviz.wording import visible

Span = tuple[int, int]

# For a checkpoint that has no template. It needs no token but the checkpoint's own EOS.
PLAIN_TEMPLATE = """\
{% for message in messages %}
{% if message.role == "assistant" %}
assistant:{% generation %} {{ message.content }}{{ eos_token }}{% endgeneration %}{{ "" }}
{% else %}
{{ message.role }}: {{ message.content }}
{% endif %}
{% endfor %}
{% if add_generation_prompt %}assistant:{% endif %}"""
_GENERATION_TAG = re.compile(r"\{%-?\s*generation\s*-?%\}")
_MARKER = r"<[|｜][^<>\s]{1,40}[|｜]>|</?\w{1,30}>|\[/?[A-Z_]{1,20}\]"
_PROBE: list[Message] = [{"role": "user", "content": "QUESTION"}, {"role": "assistant", "content": "ANSWER"}]


class NoTemplateError(TokvizError):
    """There is no template to render a chat with."""


@dataclass(frozen=True)
class Turn:
    """An assistant's message in the rendered text."""

    message: int
    content: Span
    # The marker that closes it, if one follows.
    closer: Span | None


@dataclass(frozen=True)
class Rendered:
    text: str
    roles: tuple[str, ...]
    parts: tuple[Part, ...]
    turns: tuple[Turn, ...]
    # Messages whose tool call is not in the text, with the tool's name.
    lost_calls: tuple[tuple[int, str], ...]
    # What `add_generation_prompt` adds, whether or not it is on.
    generation_prompt: str
    # The marker with which the template closes an assistant's turn. Empty for none, None where it would not say.
    turn_end: str | None
    # The spans of `{% generation %}` blocks; None for a template without them.
    generated: tuple[Span, ...] | None
    found_by_marks: bool

    @property
    def answers(self) -> tuple[Span, ...]:
        """What the assistant says: as the template declares it, or else as derived from the turns."""
        if self.generated is not None:
            return self.generated
        return tuple(span for turn in self.turns for span in (turn.content, turn.closer) if span)


def render_chats(case: Case, checkpoint: Checkpoint) -> list[Rendered]:
    template = _template(case.chat_template, case.tools, checkpoint)
    variables = {**checkpoint.facts.template_variables, **(case.chat_template_kwargs or {})}
    prompt = bool(case.add_generation_prompt)
    tracks = bool(_GENERATION_TAG.search(template)) and not variables.get("continue_final_message")
    chats = case.chats or ()
    markings = [mark(chat) for chat in chats]
    whole = {"track": False, "variables": {"continue_final_message": False}}
    jobs: list[dict[str, Any]] = [{"messages": _PROBE, "prompt": False, **whole}]
    for chat, (marked, _) in zip(chats, markings, strict=True):
        jobs += [
            {"messages": chat, "prompt": prompt, "track": tracks, "counts": True},
            {"messages": marked, "prompt": prompt, "track": False},
            {"messages": chat, "prompt": not prompt, "track": False},
        ]
    probe, *results = run_template({"template": template, "tools": case.tools, "variables": variables, "jobs": jobs})
    closers = _closer_pattern(checkpoint)
    turn_end = None
    if "ANSWER" in probe.get("text", ""):
        closer = closers.match(probe["text"], probe["text"].rindex("ANSWER") + len("ANSWER"))
        turn_end = closer[1] if closer else ""
    rendered = []
    for number, (chat, (_, parts)) in enumerate(zip(chats, markings, strict=True)):
        plain, with_marks, opposite = results[3 * number : 3 * number + 3]
        if "error" in plain:
            where = (f" at line {plain['line']}" if plain["line"] else "") + (
                f" on chat {number + 1}" * (len(chats) > 1)
            )
            raise TokvizError(f"The chat template fails{where}: “{visible(plain['error'])}”. Mend it, or the chat.")
        text = plain["text"]
        other = opposite.get("text", text)
        opening = (text if prompt else other)[len(commonprefix([text, other])) :]  # noqa: RUF071
        parts, by_marks = locate(parts, text, with_marks.get("text"))
        turns, lost_calls = _turns(chat, parts, text, opening, turn_end, closers)
        generated = tuple((start, stop) for start, stop in plain["spans"]) if tracks else None
        roles = tuple(str(message["role"]) for message in chat)
        rendered.append(Rendered(text, roles, tuple(parts), turns, lost_calls, opening, turn_end, generated, by_marks))
    return rendered


def render_plainly(chats: Sequence[Any], template: str | None, checkpoint: Checkpoint) -> list[dict[str, Any]]:
    """For each chat its "text" or its "error", with nothing located in it."""
    jobs = [{"messages": chat, "prompt": False, "track": False} for chat in chats]
    variables = dict(checkpoint.facts.template_variables)
    return run_template(
        {"template": _template(template, None, checkpoint), "tools": None, "variables": variables, "jobs": jobs}
    )


def _template(given: str | None, tools: object, checkpoint: Checkpoint) -> str:
    try:
        with checkpoint.borrow() as tokenizer:
            return str(tokenizer.get_chat_template(given, tools))
    except ValueError:
        raise NoTemplateError(
            f"{checkpoint.origin.name} has no chat template: give one as chat_template, "
            f"or pick a chat model such as {CHAT_MODEL}.",
            checkpoint=CHAT_MODEL,
        ) from None


def _closer_pattern(checkpoint: Checkpoint) -> re.Pattern[str]:
    eos = [re.escape(checkpoint.facts.eos.token)] if checkpoint.facts.eos else []
    return re.compile(rf"\s*({'|'.join([*eos, _MARKER])})")


def _turns(
    chat: Sequence[Message], parts: list[Part], text: str, opening: str, turn_end: str | None, closers: re.Pattern[str]
) -> tuple[tuple[Turn, ...], tuple[tuple[int, str], ...]]:
    spans_of: dict[int, list[Span]] = {}
    for part in parts:
        spans_of.setdefault(part.message, []).extend(part.spans[:1])
    turns, lost, reached = [], [], 0
    for number, message in enumerate(chat):
        spans = spans_of.get(number, [])
        calls = [(name, text.find(name, reached)) for name in _tool_names(message)]
        lost += [(number, name) for name, at in calls if at < 0]
        called = [(at, at + len(name)) for name, at in calls if at >= 0]
        header = text.find(opening, reached) if opening and message["role"] == "assistant" else -1
        if not spans and not called and header >= 0 and not any(part.message == number for part in parts):
            spans = [(header + len(opening),) * 2]  # An empty message still has a turn to close.
        if not spans and not called:
            continue
        start, stop = min(spans + called)[0], max(end for _, end in spans + called)
        if message["role"] == "assistant":
            # Tags and a call's wrapping are the assistant's to write too, from where its header ends.
            if 0 <= header <= start - len(opening) and (called or "<think>" in text[header:start]):
                start = header + len(opening)
            if called and turn_end and (end := text.find(turn_end, stop)) >= 0:
                stop = end
            closer = closers.match(text, stop)
            turns.append(Turn(number, (start, stop), closer.span(1) if closer else None))
        reached = max(reached, stop)
    return tuple(turns), tuple(lost)


def _tool_names(message: Message) -> list[str]:
    calls = message.get("tool_calls")
    functions = (
        [call.get("function", call) for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    )
    return [str(function["name"]) for function in functions if isinstance(function, dict) and function.get("name")]
