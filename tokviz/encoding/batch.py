"""The result of a call: rows, and the texts that their tokens came from."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, Self

from tokviz.case import Case, Span
from tokviz.case.labels import IGNORED
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts
from tokviz.checkpoints.unknown import unknown_places
from tokviz.encoding.chats.grammar import Grammar, Turn
from tokviz.encoding.chats.rendering import Rendered
from tokviz.encoding.plan import Plan, Refusal, hidden_by_generate

# Row, first position, and the position after the last.
Cells = tuple[int, int, int]


@dataclass(frozen=True)
class _Changeable:
    def changed(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, in a fifth of the time. A set of chats would spend a tenth of its time on that."""
        made = object.__new__(type(self))
        values = made.__dict__
        values.update(self.__dict__, **changes)
        for name in values.keys() - self.__dataclass_fields__.keys():  # What was cached may no longer hold.
            del values[name]
        return made


@dataclass(frozen=True)
class Source(_Changeable):
    """One string that the tokenizer was given, with all of its tokens: none added, cut or padded."""

    sample: int
    sequence: int
    label: str
    text: str
    ids: list[int] = field(default_factory=list)
    spans: list[Span] | None = None
    # How many characters at the end are an appended EOS rather than the user's.
    appended: int = 0
    # Its characters that no token stands for, apart from plain spaces and tabs.
    vanishing: frozenset[str] = frozenset()
    # The tokens whose spans point at the wrong characters.
    misaligned: tuple[int, ...] = ()
    # For words: `text` is these with spaces between, and each token's word.
    words: tuple[str, ...] | None = None
    word_ids: list[int] | None = None
    # The characters that are a completion or an assistant's, or the answer in a pair's second text.
    answers: tuple[Span, ...] = ()
    # For a completion: the ids of its prompt alone.
    prompt_ids: list[int] | None = None
    chat: Rendered | None = None

    @property
    def given(self) -> str | list[str]:
        """What the tokenizer is called with."""
        return self.text if self.words is None else list(self.words)

    @cached_property
    def distinct_ids(self) -> frozenset[int]:
        return frozenset(self.ids)

    @cached_property
    def answer_tokens(self) -> list[range]:
        return [self.tokens_in(span) for span in self.answers]

    @cached_property
    def message_tokens(self) -> list[range]:
        """In a chat, the tokens that hold some of a message rather than only the template's text."""
        return [self.tokens_in(span) for part in (self.chat.parts if self.chat else ()) for span in part.spans]

    def unknown(self, facts: TokenizerFacts) -> list[int]:
        """The tokens that stand for text which the vocabulary lacks."""
        return unknown_places(facts, self.ids, self.text, None if self.misaligned else self.spans)

    def tokens_in(self, characters: Span) -> range:
        """The tokens that overlap a range of characters; none without offsets."""
        spans = self.spans or []
        first = bisect_right(spans, characters[0], key=itemgetter(1))
        return range(first, bisect_left(spans, characters[1], key=itemgetter(0)))

    def excerpt(self, first: int, stop: int) -> str:
        """The characters under tokens `first` to `stop`; empty without offsets."""
        return self.text[self.spans[first][0] : self.spans[stop - 1][1]] if self.spans else ""

    def trusted_excerpt(self, first: int, stop: int) -> str:
        """What a finding may quote: empty too where the offsets are known to be off."""
        return "" if self.misaligned else self.excerpt(first, stop).strip()


class Run(NamedTuple):
    """`length` tokens of a source, from its token `first`, that stand in a row from position `at`."""

    source: int
    first: int
    at: int
    length: int


@dataclass(frozen=True)
class Row(_Changeable):
    sample: int
    input_ids: list[int]
    attention_mask: list[int]
    special_tokens_mask: list[int]
    offset_mapping: list[Span] | None = None
    sequence_ids: list[int | None] | None = None
    word_ids: list[int | None] | None = None
    token_type_ids: list[int] | None = None
    labels: list[int] | None = None
    runs: tuple[Run, ...] = ()
    # Only a batch made elsewhere has these.
    position_ids: list[int] | None = None
    # Labels that are not one for each token: a class, or an encoder-decoder's.
    target: Any = None
    decoder_input_ids: list[int] | None = None
    # With `answer_spans`: the positions of the answer's tokens. Empty unless the row holds them all.
    answer: range | None = None
    # A pasted start_position and end_position, which need not be in the row.
    given_answer: Span | None = None
    # None where no template says how turns look, and empty where the row is no conversation.
    turns: tuple[Turn, ...] | None = None
    # In a report's batch, where a given mask is wrong about the padding: the mask that it should be.
    right_mask: list[int] | None = None

    def __len__(self) -> int:
        return len(self.input_ids)

    @cached_property
    def distinct_ids(self) -> frozenset[int]:
        return frozenset(self.input_ids)

    @property
    def content(self) -> list[int]:
        """0 on padding and 1 elsewhere. Every view asks this which cells are padding, since a mask can be wrong."""
        return self.right_mask or self.attention_mask

    @cached_property
    def real(self) -> range:
        """The positions from the first token that is not padding to the last."""
        mask = self.content
        seen = range(mask.index(1), len(mask) - mask[::-1].index(1)) if 1 in mask else range(0)
        return self._without_filler(seen) if self.position_ids and self.labels else seen

    @property
    def real_ids(self) -> list[int]:
        return self.input_ids[self.real.start : self.real.stop]

    def _without_filler(self, cells: range) -> range:
        """A packed row has no mask. Its padding is one id without labels, whose positions start anew."""
        positions, stop = self.position_ids or [], cells.stop
        for at in reversed(cells[1:]):
            if self.input_ids[at] != self.input_ids[cells[-1]] or self.learned(range(at, at + 1)):
                break
            if positions[at] <= positions[at - 1]:
                stop = at
        return range(cells.start, stop)

    @cached_property
    def sample_starts(self) -> list[int]:
        """In a packed row, the positions at which `position_ids` begin a sample."""
        ids = self.position_ids
        return [at for at in self.real if at == self.real.start or ids[at] <= ids[at - 1]] if ids else []

    @property
    def samples(self) -> list[range]:
        """The cells of each text in the row."""
        edges = [*(self.sample_starts or [self.real.start]), self.real.stop]
        return [range(start, stop) for start, stop in pairwise(edges) if start < stop]

    def learned(self, cells: range) -> list[int]:
        """Those of the cells that have a label. Nothing comes before cell 0 to predict it from."""
        return self._learned[bisect_left(self._learned, cells.start) : bisect_left(self._learned, cells.stop)]

    @cached_property
    def _learned(self) -> list[int]:
        return [at for at, label in enumerate(self.labels or ()) if label != IGNORED and at]

    @property
    def prompt(self) -> list[int]:
        """The ids before the first that is learned. Without labels, those before the last answer."""
        answers = [turn.content.start for turn in self.turns or () if turn.role == "assistant"]
        starts = answers[-1:] if self.labels is None else [*self.learned(self.real), self.real.stop]
        return self.input_ids[self.real.start : starts[0]] if starts else []

    @property
    def answer_positions(self) -> Span:
        return self.given_answer or ((self.answer[0], self.answer[-1]) if self.answer else (0, 0))

    def to_dict(self, tokens: list[str]) -> dict[str, Any]:
        optional = {
            name: getattr(self, name) for name in ("token_type_ids", "position_ids", "labels", "decoder_input_ids")
        }
        start, end = self.answer_positions
        return {
            "sample": self.sample,
            "tokens": tokens,
            "input_ids": list(self.input_ids),
            "attention_mask": list(self.attention_mask),
            "special_tokens_mask": list(self.special_tokens_mask),
            "offset_mapping": None if self.offset_mapping is None else [list(span) for span in self.offset_mapping],
            "sequence_ids": None if self.sequence_ids is None else list(self.sequence_ids),
            "word_ids": None if self.word_ids is None else list(self.word_ids),
            **{name: list(values) for name, values in optional.items() if values is not None},
            **({} if self.target is None else {"labels": self.target}),
            **({} if self.answer is None else {"start_position": start, "end_position": end}),
            **({} if self.turns is None else {"turns": [self._turn_dict(turn) for turn in self.turns]}),
        }

    def _turn_dict(self, turn: Turn) -> dict[str, Any]:
        learned = len(self.learned(turn.whole))
        return {"role": turn.role, "first": turn.whole[0], "last": turn.whole[-1], "learned": learned}


@dataclass(frozen=True)
class Given:
    """What a batch made elsewhere held, beyond what fits in its rows."""

    has_mask: bool
    shape: str
    # The fields that do not match input_ids, with their shapes.
    misfits: Mapping[str, str]
    # Whether the mask numbers the samples of a packed row.
    numbers_samples: bool
    # The rows whose end a collator was seen to cut off.
    cut_rows: tuple[int, ...] = ()


@dataclass(frozen=True)
class Batch:
    case: Case
    checkpoint: Checkpoint
    plan: Plan
    sources: tuple[Source, ...]
    rows: tuple[Row, ...]
    # Why the library refuses the call. `rows` then holds the nearest call that it accepts.
    refusal: Refusal | None = None
    given: Given | None = None
    # An encoder-decoder's targets, as a batch of their own with a row for each input.
    target: Batch | None = None
    is_target: bool = False
    # Where the rows were split into turns.
    grammar: Grammar | None = None
    # For preferences: how many pairs there are. The chosen rows come first, and then the rejected ones.
    pairs: int = 0
    # A name for each input, where they are not simply numbered.
    names: tuple[str, ...] = ()

    def named(self, names: Iterable[str]) -> Batch:
        listed = tuple(names)
        sources = tuple(each.changed(label=listed[each.sample]) for each in self.sources)
        return replace(self, names=listed, sources=sources)

    def as_pairs(self) -> Batch:
        half = len(self.rows) // 2
        return replace(self, pairs=half).named(
            f"{side} {n + 1}" for side in ("chosen", "rejected") for n in range(half)
        )

    @cached_property
    def predicts_next(self) -> bool:
        """Whether labels are the row's own ids, each predicted from the position before it."""
        has_tags = self.given and (self.case.task == "classify" or self.checkpoint.head == "TokenClassification")
        is_tagged = self.case.tags or self.case.answer_spans or has_tags
        return self.checkpoint.kind == "decoder" and not (is_tagged or self.is_target)

    @property
    def targets(self) -> Batch | None:
        """What a decoder of its own is to write: the targets beside the rows, or rows that are labels alone."""
        return self if self.is_target else self.target

    @cached_property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    @cached_property
    def is_ragged(self) -> bool:
        return any(len(row) != self.width for row in self.rows)

    @property
    def returns_mask(self) -> bool:
        if self.given:
            return self.given.has_mask
        asked = self.case.return_attention_mask
        return self.checkpoint.facts.returns_mask if asked is None else asked

    @property
    def applies_mask(self) -> bool:
        """Whether the model works with the rows' masks. If not, it reads every cell."""
        pad = self.checkpoint.facts.pad
        is_remade = pad is not None and pad.id == hidden_by_generate(self.case, self.checkpoint)
        return bool(self.given) or self.returns_mask or self.is_target or is_remade

    @cached_property
    def lengths(self) -> list[tuple[int, ...]]:
        """For each input, how many tokens each of its texts has."""
        return sample_lengths(self.sources)

    @cached_property
    def full_width(self) -> int:
        """The width that would hold every input whole."""
        return max(map(sum, self.lengths)) + self.plan.specials

    @cached_property
    def placements(self) -> Mapping[int, list[tuple[int, Run]]]:
        """For each source, the rows that hold some of it."""
        placed: dict[int, list[tuple[int, Run]]] = {source: [] for source in range(len(self.sources))}
        for number, row in enumerate(self.rows):
            for run in row.runs:
                placed[run.source].append((number, run))
        return placed

    def unknown(self, source: int) -> list[int]:
        """A source's unknown tokens. Pasted ids have no text to hold them against."""
        text, facts = self.sources[source], self.checkpoint.facts
        return unknown_places(facts, text.ids) if self.given else text.unknown(facts)

    def cut(self, source: int) -> list[Span]:
        """The ranges of a source's tokens that are in no row."""
        gaps, reached = [], 0
        for first, length in sorted((run.first, run.length) for _, run in self.placements[source]):
            if first > reached:
                gaps.append((reached, first))
            reached = max(reached, first + length)
        total = len(self.sources[source].ids)
        return [*gaps, (reached, total)] if reached < total else gaps

    def kept(self, source: int, tokens: Iterable[int]) -> list[int]:
        """Those of a source's tokens that are in some row."""
        cut = self.cut(source)
        return [token for token in tokens if not any(first <= token < stop for first, stop in cut)]

    def cells(self, source: int, tokens: Iterable[int]) -> Iterator[Cells]:
        """Where some tokens of a source stand in the batch."""
        wanted = sorted(tokens)
        for number, run in self.placements[source] if wanted else ():
            for token in wanted[bisect_left(wanted, run.first) : bisect_left(wanted, run.first + run.length)]:
                yield number, run.at + token - run.first, run.at + token - run.first + 1

    def row_label(self, number: int) -> str:
        """A row's name in a sentence: "text 2", or "row 3 (text 2)" where inputs have several rows."""
        if self.names:
            return self.names[self.rows[number].sample]
        noun = {"pairs": "pair", "chats": "chat", "batch": "row"}.get(self.case.mode, "text")
        noun = "target" if self.is_target else noun
        name = f"{noun} {self.rows[number].sample + 1}"
        return name if len(self.rows) == len(self.lengths) else f"row {number + 1} ({name})"


def sample_lengths(sources: Iterable[Source]) -> list[tuple[int, ...]]:
    lengths: dict[int, tuple[int, ...]] = {}
    for source in sources:
        lengths[source.sample] = (*lengths.get(source.sample, ()), len(source.ids))
    return list(lengths.values())
