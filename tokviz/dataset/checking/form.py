"""A checked chat with its messages taken out. Another chat that fills it has the same findings.

What is left are frames: the template's own text and ids before, between and after the messages.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, pairwise
from operator import add
from typing import NamedTuple

from tokviz.case import Span
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.dataset.checking.screening import watched_ids
from tokviz.dataset.checking.sizes import Size, learned_count, size_of
from tokviz.dataset.checking.stretches import as_string
from tokviz.encoding import Batch
from tokviz.encoding.chats.rendering import Sketch
from tokviz.findings import Finding

# These say the same of an answered question whatever its words, and whatever other chats share its batch.
_OF_THE_FORM = {"class-drift", "pattern-guessed", "prompt-is-trained", "prompt-not-a-prefix", "turn-end-not-a-stop"}


class Chat(NamedTuple):
    """A chat that is rendered and tokenized, and no more."""

    # Without the whitespace around them.
    messages: list[str]
    sketch: Sketch
    ids: str


class _Outline(NamedTuple):
    """A chat's text or its ids: the frames, and where the checked chat's messages ended between them."""

    frames: list[str]
    ends: list[int]

    @classmethod
    def around(cls, whole: str, messages: Sequence[Span]) -> "_Outline":
        gaps = pairwise([(0, 0), *messages, (len(whole), 0)])
        return cls([whole[start:stop] for (_, start), (stop, _) in gaps], [stop for _, stop in messages])

    def moved(self, at: int, messages: list[str]) -> int:
        """Where a place in the checked chat is with other messages."""
        passed = bisect_right(self.ends, at)
        end = sum(map(len, self.frames[:passed] + messages[:passed]))
        return at + end - self.ends[passed - 1] if passed else at

    def filled(self, messages: list[str]) -> str:
        return "".join(map(add, self.frames, messages)) + self.frames[-1]

    def between(self, whole: str) -> list[str]:
        """What stands between the frames, if they are there. `filled` tells whether they are."""
        rest, messages = whole.removeprefix(self.frames[0]).removesuffix(self.frames[-1]), []
        for frame in self.frames[1:-1]:
            message, _, rest = rest.partition(frame)
            messages.append(message)
        return [*messages, rest]


@dataclass(frozen=True)
class Form:
    findings: tuple[Finding, ...]
    has_labels: bool
    _text: _Outline
    _ids: _Outline
    _is_words: Callable[[str], bool]
    _generated: tuple[Span, ...]
    _answers: Span | None
    _learned_in_frames: int
    _learns_message: list[bool]

    def fill(self, chat: Chat) -> tuple[Size, int] | None:
        """The chat's size and how many of its tokens are learned, if it differs only in its messages."""
        text, ids, messages = self._text, self._ids, self._ids.between(chat.ids)
        if text.filled(chat.messages) != chat.sketch.text or ids.filled(messages) != chat.ids:
            return None
        generated = tuple(tuple(text.moved(at, chat.messages) for at in span) for span in self._generated)
        if generated != chat.sketch.generated or not all(map(self._is_words, messages)):
            return None
        answers = self._answers and (
            ids.moved(self._answers[0] - 1, messages) + 1,
            ids.moved(self._answers[1], messages),
        )
        learned = self._learned_in_frames + sum(map(len, compress(messages, self._learns_message)))
        return Size(len(chat.ids), len(chat.ids), answers), learned


def words_test(checkpoint: Checkpoint) -> Callable[[str], bool]:
    """Whether a message's ids are all its own, and none that a rule looks for.

    A space before a message may join its first token. As a token of its own, it belongs to the frame.
    """
    listed = re.escape(as_string(watched_ids(checkpoint)))
    watched = re.compile(f"[{listed}]" if listed else "(?!)")
    is_blank = cache(lambda id: pieces(checkpoint, [ord(id)])[ord(id)].is_blank)
    return lambda ids: bool(ids) and not watched.search(ids) and not is_blank(ids[0])


def form_of(chat: Chat, batch: Batch, findings: Sequence[Finding], is_words: Callable[[str], bool]) -> Form | None:
    """`batch` holds that chat alone. None where it shows too little about any other."""
    (source,), (row,) = batch.sources, batch.rows
    if not (source.chat and source.spans and _OF_THE_FORM.issuperset(finding.code for finding in findings)):
        return None
    if as_string(row.input_ids) != chat.ids or batch.plan.truncation or batch.plan.padding or batch.case.append_eos:
        return None
    spans = [span for part in source.chat.parts for span in part.spans]
    if [source.text[start:stop] for start, stop in spans] != chat.messages or spans != sorted(spans):
        return None
    tokens = list(map(source.tokens_in, spans))
    learned = [len(row.learned(own)) for own in tokens]
    for (start, stop), own, count in zip(spans, tokens, learned, strict=True):
        if not own or own.start == 0 or count not in (0, len(own)):
            return None
        if source.text[source.spans[own[0]][0] : start] not in ("", " ") or source.spans[own[-1]][1] != stop:
            return None
    ids = _Outline.around(chat.ids, [(own.start, own.stop) for own in tokens])
    # Only an added token shows where a frame stands, since no message may hold one.
    if any(batch.checkpoint.facts.added.isdisjoint(map(ord, frame)) for frame in ids.frames[1:-1]):
        return None
    size, total = size_of(batch, [row]), learned_count(batch, row)
    form = Form(
        tuple(findings),
        row.labels is not None,
        _Outline.around(source.text, spans),
        ids,
        is_words,
        source.chat.generated or (),
        size.answers,
        total - sum(learned),
        list(map(bool, learned)),
    )
    return form if form.fill(chat) == (size, total) else None
