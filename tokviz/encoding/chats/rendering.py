"""A case's chats as strings, with their turns."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os.path import commonprefix
from typing import Any

from tokviz.case import Case, Span
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.reference import CHAT_MODEL
from tokviz.encoding.chats.grammar import ROLES, Grammar, Turn
from tokviz.encoding.chats.learning import Markers, learn
from tokviz.encoding.chats.marking import Part, locate, mark
from tokviz.encoding.chats.mends import Chat, all_mends, best_mends
from tokviz.encoding.chats.messages import calls_in, lost_calls
from tokviz.encoding.chats.pictures import Media, as_the_processor_reads, media_in
from tokviz.encoding.chats.probes import ANSWER, GENERATION_TAG, TOOLS, USER, USER_2, Probes, run_probes
from tokviz.encoding.chats.process import EndlessTemplateError, run_template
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


_NO_MEDIA = Media()


class NoTemplateError(TokvizError):
    """There is no template to render a chat with."""


@dataclass(frozen=True)
class Rendered:
    text: str
    roles: tuple[str, ...]
    parts: tuple[Part, ...]
    # None where it is not known, or does not split this chat rightly.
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
    # Where the turns do not show the answers: what each adds to its prompt, and the marker that was taken to end it.
    added: tuple[Span, ...] | None = None
    end_marker: str = ""
    media: Media = _NO_MEDIA

    def split(self, appended: str = "") -> list[Turn]:
        """The turns. The contents are blanked first, so that a marker inside a message cannot pass for a turn."""
        return self._split(appended) if appended else self._turns

    @cached_property
    def _turns(self) -> list[Turn]:
        return self._split("")

    def _split(self, appended: str) -> list[Turn]:
        blanked, reached = [], 0
        spans = [*(span for part in self.parts for span in part.spans), *(each.span for each in self.media.pictures)]
        for start, stop in sorted(spans):
            blanked += [self.text[reached:start], "\ufdd0" * (stop - max(start, reached))]
            reached = max(reached, stop)
        return self.grammar.split("".join([*blanked, self.text[reached:], appended])) if self.grammar else []

    @cached_property
    def replies(self) -> list[Turn]:
        """The assistant's turns, apart from one that is only opened."""
        return [turn for turn in self.split() if turn.role == "assistant" and turn.answer]

    @cached_property
    def answers(self) -> tuple[Span, ...]:
        """What the model must write: as the template declares it, or else as derived. Nothing where that failed."""
        if (spans := self.added if self.generated is None else self.generated) is not None:
            return spans
        return tuple((turn.answer.start, turn.answer.stop) for turn in self.replies)

    def weighted_answers(self, chat: Chat) -> tuple[Span, ...]:
        """The answers, apart from those of messages with "weight": 0."""
        muted = {number for number, message in enumerate(chat) if message.get("weight") == 0}
        if not muted:
            return self.answers
        return tuple(span for span in self.answers if not (said := self._said_in(span)) or not said <= muted)

    def _said_in(self, span: Span) -> set[int]:
        """The assistant's messages that an answer may hold. A tool call has no content to be found by."""
        spoken = [number for number, role in enumerate(self.roles) if role == "assistant"]
        places = [(part.message, *part.spans[0]) for part in self.parts if part.spans]
        if inside := {number for number, start, stop in places if start < span[1] and span[0] < stop}:
            return inside.intersection(spoken)
        if len(spoken) == len(self.answers):
            return {spoken[self.answers.index(span)]}
        before = max((number for number, _, stop in places if stop <= span[0]), default=-1)
        after = min((number for number, start, _ in places if start >= span[1] and number > before), default=None)
        return set(range(len(self.roles))[before + 1 : after]).intersection(spoken) or {before}.intersection(spoken)

    @property
    def knows_answers(self) -> bool:
        return not (self.generated is None and self.added is None and self.grammar is None)

    def are_answers(self, spans: Sequence[Span]) -> bool:
        """Whether the spans hold all that the assistant says, and nothing that another role does."""
        edges = [edge for span in spans for edge in span]
        for part in self.parts:
            if part.spans and (role := self.roles[part.message]) in ROLES:
                start, stop = part.spans[0]
                at = bisect_right(edges, start)
                if at % 2 != (role == "assistant") or (at < len(edges) and edges[at] < stop):
                    return False
        return edges == sorted(edges)

    def calls_outside(self, spans: Sequence[Span], chat: Chat) -> int:
        """How many of the calls that the text seems to have are in none of the spans."""
        names = (call[1] for call in calls_in(chat) if call not in self.lost_calls)
        return sum(all(self.text.find(name, *span) < 0 for span in spans) for name in names)


def render_chats(case: Case, checkpoint: Checkpoint) -> list[Rendered]:
    template, prompt = template_of(case, checkpoint), bool(case.add_generation_prompt)
    tracks = bool(GENERATION_TAG.search(template)) and not _variables(case, checkpoint).get("continue_final_message")
    chats = [as_the_processor_reads(chat, checkpoint) for chat in case.chats or ()]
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
            remedy = _remedy(chats[number], case, checkpoint)
            raise TokvizError(f"The chat template fails{where}: “{visible(plain['error'])}”. {remedy}")
    grammar = grammar_of(case, checkpoint)
    turn_end = grammar.turn_end if grammar else _endings(case, checkpoint)[1]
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
                lost_calls=lost_calls(chat, text, bool(case.tools)),
                generation_prompt=(text if prompt else other)[len(shared) :],
                asking=plain.get("asking"),
                generated=tuple((start, stop) for start, stop in plain["spans"] if start < stop) if tracks else None,
                turn_end=turn_end,
            )
        )
    rendered = rendered if tracks else _with_answers(rendered, chats, case, checkpoint)
    return [_with_media(each, chat, case, checkpoint) for each, chat in zip(rendered, chats, strict=True)]


def _with_media(rendered: Rendered, chat: Chat, case: Case, checkpoint: Checkpoint) -> Rendered:
    media, expansion = media_in(chat, rendered.text, case, checkpoint)
    if expansion is None or (text := expansion.text) == rendered.text:
        return rendered if media == _NO_MEDIA else replace(rendered, media=media)
    return replace(
        rendered,
        text=text,
        media=media,
        parts=tuple(part._replace(spans=tuple(map(expansion.moved, part.spans))) for part in rendered.parts),
        asking=rendered.asking and expansion.of(rendered.asking),
        generated=rendered.generated and tuple(map(expansion.moved, rendered.generated)),
        added=rendered.added and tuple(map(expansion.moved, rendered.added)),
    )


def _with_answers(
    rendered: list[Rendered], chats: Sequence[Chat], case: Case, checkpoint: Checkpoint
) -> list[Rendered]:
    """Where a chat's turns do not show its answers, each is rendered as it is asked for and as it is given."""
    doubtful = [
        number
        for number, each in enumerate(rendered)
        if not (each.grammar and each.are_answers(each.answers)) or each.calls_outside(each.answers, chats[number])
    ]
    if not doubtful:
        return rendered
    end = _endings(case, checkpoint)[0]
    job = {"chats": [chats[number] for number in doubtful], "prompt": bool(case.add_generation_prompt), "end": end}
    try:
        (results,) = _run([job], case, checkpoint)
    except EndlessTemplateError:  # The time grows with the square of a chat's length.
        results = [{}] * len(doubtful)
    for number, result in zip(doubtful, results, strict=True):
        each, chat = rendered[number], chats[number]
        spans = tuple((start, stop) for start, stop in result.get("spans", ()) if start < stop)
        are_right = "spans" in result and each.are_answers(spans)
        # A call that the template drops is in neither, though another message may name its tool.
        finds_more = are_right and each.calls_outside(spans, chat) < each.calls_outside(each.answers, chat)
        if finds_more or not (each.grammar and each.are_answers(each.answers)):
            rendered[number] = replace(each, grammar=None, added=spans if are_right else None, end_marker=end)
    return rendered


def _endings(case: Case, checkpoint: Checkpoint) -> tuple[str, str | None]:
    """With no grammar: the marker after an answer that a turn follows, and `Rendered.turn_end`."""
    probes = _probes(case, checkpoint)
    if probes is None:
        return checkpoint.facts.eos.token if checkpoint.facts.eos else "", None
    markers = _markers(probes, checkpoint)
    joint = (probes.two_answers.between(ANSWER, USER_2) or "").lstrip()
    marker = markers.within(joint)[0] if markers.opens(joint) else ""
    last = (probes.one_answer.between(ANSWER, None) or "").strip()
    return marker, last if last and "".join(markers.within(last)) == last else marker or last


def _remedy(chat: Chat, case: Case, checkpoint: Checkpoint) -> str:
    """What makes the template take a chat that it refuses."""
    mends, render = all_mends(chat, template_of(case, checkpoint)), partial(texts_of, case, checkpoint)
    if found := best_mends(chat, mends, render, partial(count_lost, case), None):
        return " ".join(mend.advice for mend in found)
    if not case.tools and texts_of(case, checkpoint, [chat], tools=TOOLS) != [None]:
        return "It fails for want of tools: give them."
    return "Mend it, or the chat."


def texts_of(case: Case, checkpoint: Checkpoint, chats: list[Chat], **job: Any) -> list[str | None]:
    """Other chats under the case's settings. None for one that the template refuses."""
    (results,) = _run([{"chats": chats, "prompt": bool(case.add_generation_prompt), **job}], case, checkpoint)
    return [result.get("text") for result in results]


def count_lost(case: Case, chat: Chat, text: str) -> int:
    """How many of a chat's contents and calls are not in the text."""
    parts = locate(mark(chat)[1], text, None)
    return sum(not part.spans for part in parts) + len(lost_calls(chat, text, bool(case.tools)))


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
            f"{checkpoint.origin.name} has no chat template: give one as chat_template "
            f"(in a terminal, --chat-template FILE), or pick a chat model such as {CHAT_MODEL}.",
            checkpoint=CHAT_MODEL,
        ) from None


def _variables(case: Case, checkpoint: Checkpoint) -> dict[str, Any]:
    return {**checkpoint.facts.template_variables, **(case.chat_template_kwargs or {})}
