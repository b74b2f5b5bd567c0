"""A case's chats as strings, with their turns."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import Any

from tokviz.case import Case, Span
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.reference import CHAT_MODEL
from tokviz.encoding.chats.grammar import Grammar, Turn
from tokviz.encoding.chats.learning import Markers, learn
from tokviz.encoding.chats.marking import Message, Part, locate, mark
from tokviz.encoding.chats.messages import called_functions, likely_cause
from tokviz.encoding.chats.probes import ANSWER, GENERATION_TAG, USER, Probes, run_probes
from tokviz.encoding.chats.process import run_template
from tokviz.errors import TokvizError
from tokviz.wording import visible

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


class NoTemplateError(TokvizError):
    """There is no template to render a chat with."""


@dataclass(frozen=True)
class Rendered:
    text: str
    roles: tuple[str, ...]
    parts: tuple[Part, ...]
    grammar: Grammar | None
    # Messages whose tool call is not in the text, with the tool's name.
    lost_calls: tuple[tuple[int, str], ...]
    # What `add_generation_prompt` adds. It is known unless that is off and the task is to train.
    generation_prompt: str
    # The text from which the model would be asked for the last answer, where the chat does not start with it.
    asking: str | None
    # The spans of `{% generation %}` blocks; None for a template without them.
    generated: tuple[Span, ...] | None
    # The text with which the template ends a reply. It is empty for none, and None where it would not say.
    turn_end: str | None

    def split(self, appended: str = "") -> list[Turn]:
        """The turns. The contents are blanked first, so that a marker inside a message cannot pass for a turn."""
        return self._split(appended) if appended else self._turns

    @cached_property
    def _turns(self) -> list[Turn]:
        return self._split("")

    def _split(self, appended: str) -> list[Turn]:
        blanked, reached = [], 0
        for start, stop in sorted(span for part in self.parts for span in part.spans):
            blanked += [self.text[reached:start], "\ufdd0" * (stop - max(start, reached))]
            reached = max(reached, stop)
        return self.grammar.split("".join([*blanked, self.text[reached:], appended])) if self.grammar else []

    @cached_property
    def replies(self) -> list[Turn]:
        """The assistant's turns, apart from one that is only opened."""
        return [turn for turn in self.split() if turn.role == "assistant" and turn.answer]

    @cached_property
    def answers(self) -> tuple[Span, ...]:
        """What the model must write: as the template declares it, or else as derived from the turns."""
        if self.generated is not None:
            return self.generated
        spans = [(turn.answer.start, turn.answer.stop) for turn in self.replies]
        edges = sorted(edge for span in spans for edge in span)
        # Without a grammar, all that is known is where the messages stand.
        ending = re.compile(rf"(\s*{re.escape(self.turn_end)})?" if self.turn_end else "")
        for part in self.parts:
            for start, stop in part.spans[:1] if self.roles[part.message] == "assistant" else ():
                is_covered = bisect_right(edges, stop - 1) % 2
                if not is_covered and (ended := ending.match(self.text, stop)):
                    spans.append((start, ended.end()))
        return tuple(sorted(spans))


def render_chats(case: Case, checkpoint: Checkpoint) -> list[Rendered]:
    template, prompt = template_of(case, checkpoint), bool(case.add_generation_prompt)
    tracks = bool(GENERATION_TAG.search(template)) and not _variables(case, checkpoint).get("continue_final_message")
    chats = case.chats or ()
    markings = [mark(chat) for chat in chats]
    jobs = [
        {"chats": chats, "prompt": prompt, "track": tracks, "counts": True, "asks": case.task == "train"},
        {"chats": [marked for marked, _ in markings], "prompt": prompt},
        {"chats": chats if prompt or case.task != "train" else [], "prompt": not prompt},
    ]
    wholes, marked, opposites = _run(jobs, case, checkpoint)
    for number, plain in enumerate(wholes):
        if "error" in plain:
            where = f" at line {plain['line']}" if plain["line"] else ""
            where += f" on chat {number + 1}" if len(chats) > 1 else ""
            remedy = likely_cause(chats[number], template) or "Mend it, or the chat."
            raise TokvizError(f"The chat template fails{where}: “{visible(plain['error'])}”. {remedy}")
    grammar, probes = grammar_of(case, checkpoint), _probes(case, checkpoint)
    ending = probes.one_answer.between(ANSWER, None) if probes else None
    turn_end = grammar.turn_end if grammar else ending and ending.strip()
    rendered = []
    for chat, (_, parts), plain, with_marks, opposite in zip(
        chats, markings, wholes, marked, opposites or wholes, strict=True
    ):
        text = plain["text"]
        other = opposite.get("text", text)
        shared = text if other == text else commonprefix([text, other])  # noqa: RUF071
        rendered.append(
            Rendered(
                text=text,
                roles=tuple(str(message["role"]) for message in chat),
                parts=tuple(locate(parts, text, with_marks.get("text"))),
                grammar=grammar,
                lost_calls=_lost_calls(chat, text, case),
                generation_prompt=(text if prompt else other)[len(shared) :],
                asking=plain.get("asking"),
                generated=tuple((start, stop) for start, stop in plain["spans"] if start < stop) if tracks else None,
                turn_end=turn_end,
            )
        )
    return rendered


def _run(jobs: list[dict[str, Any]], case: Case, checkpoint: Checkpoint) -> list[list[dict[str, Any]]]:
    template, variables = template_of(case, checkpoint), _variables(case, checkpoint)
    return run_template({"template": template, "tools": case.tools, "variables": variables, "jobs": jobs})


def grammar_of(case: Case, checkpoint: Checkpoint) -> Grammar | None:
    """The grammar of the case's template, if it has one and that can be learned."""
    probes = _probes(case, checkpoint)
    if probes is None:
        return None
    last = _last_grammar(checkpoint)
    known = last[0] if last else None
    if known is None or known[0] is not probes:
        known = probes, learn(probes, _markers(probes, checkpoint))
        last[:] = [known]
    return known[1]


@per_checkpoint
def _last_grammar(_: Checkpoint) -> list[tuple[Probes, Grammar | None]]:
    return []


def _markers(probes: Probes, checkpoint: Checkpoint) -> Markers:
    facts = checkpoint.facts
    (ids,) = checkpoint.plain_ids(["".join(probe.text for probe in vars(probes).values())], split_special_tokens=False)
    added = checkpoint.tokens(sorted(facts.added.intersection(ids)))
    bos, eos, pad = (special.token if special else "" for special in (facts.bos, facts.eos, facts.pad))
    return Markers(tuple(added), bos, eos, pad)


def _probes(case: Case, checkpoint: Checkpoint) -> Probes | None:
    try:
        return run_probes(template_of(case, checkpoint), json.dumps(_variables(case, checkpoint), default=str))
    except NoTemplateError:
        return None


def takes_parts(case: Case, checkpoint: Checkpoint) -> bool:
    """Whether the template writes the text of a content that is a list of parts."""
    chat = [{"role": "user", "content": [{"type": "text", "text": USER}]}]
    bare = Case(checkpoint=checkpoint.origin.name, chat_template=case.chat_template)
    ((result,),) = _run([{"chats": [chat], "prompt": False}], bare, checkpoint)
    text = result.get("text", "")
    return USER in text and not re.search(rf"""["']{USER}""", text)


def template_of(case: Case, checkpoint: Checkpoint) -> str:
    try:
        with checkpoint.borrow() as tokenizer:
            return str(tokenizer.get_chat_template(case.chat_template, case.tools))
    except ValueError:
        raise NoTemplateError(
            f"{checkpoint.origin.name} has no chat template: give one as chat_template, "
            f"or pick a chat model such as {CHAT_MODEL}.",
            checkpoint=CHAT_MODEL,
        ) from None


def _variables(case: Case, checkpoint: Checkpoint) -> dict[str, Any]:
    return {**checkpoint.facts.template_variables, **(case.chat_template_kwargs or {})}


def _lost_calls(chat: Sequence[Message], text: str, case: Case) -> tuple[tuple[int, str], ...]:
    """The list of tools names each of them too, before the first message."""
    question = next((message.get("content") for message in chat if message["role"] == "user"), None)
    start = max(text.find(question.strip()), 0) if case.tools and isinstance(question, str) else 0
    named = (
        (number, function.get("name")) for number, message in enumerate(chat) for function in called_functions(message)
    )
    return tuple((number, str(name)) for number, name in named if name and text.find(str(name), start) < 0)
