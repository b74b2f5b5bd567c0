"""What is kept of the rows that were checked: counts, and a few rows to show."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.checker import Checker, with_row_names
from tokviz.dataset.checking.counts import Flagged, LengthCounts
from tokviz.dataset.checking.sizes import answer_edges, is_empty, parting, picture_end
from tokviz.dataset.readers.rows import DataRow, Skipped
from tokviz.encoding import IGNORED, Batch, Row, Source
from tokviz.findings import Fault, Finding, find
from tokviz.findings.chats.turns import has_empty_answer
from tokviz.findings.coverage import Coverage
from tokviz.findings.finding import Severity
from tokviz.findings.registry import Rule
from tokviz.findings.running import Spots
from tokviz.findings.text.vocabulary import special_token_in_text, unknown_characters, unknown_tokens

Key = tuple[str, Severity]
# Stands for the unknown words in which every character is known.
WHOLE_WORD = ""
_MOST_NAMES = 20


@dataclass
class Counts:
    """Of some rows. Those of two parts of a set add up to those of the whole."""

    skipped: Skipped = field(default_factory=Skipped)
    # Whole rows with their special tokens, and their longest samples, which are shorter where a row is packed.
    sizes: LengthCounts = field(default_factory=LengthCounts)
    widths: LengthCounts = field(default_factory=LengthCounts)
    # An encoder-decoder's labels.
    targets: LengthCounts = field(default_factory=LengthCounts)
    # The least max_length that keeps something to learn, the last answer whole, and a preference's sides apart.
    answer_starts: LengthCounts = field(default_factory=LengthCounts)
    answer_ends: LengthCounts = field(default_factory=LengthCounts)
    partings: LengthCounts = field(default_factory=LengthCounts)
    # The same for keeping every picture whole, and the tokens that stand for pictures.
    picture_ends: LengthCounts = field(default_factory=LengthCounts)
    picture_tokens: int = 0
    # Rows that are longer than they were measured, as a part of them could not be counted.
    uncounted: LengthCounts = field(default_factory=LengthCounts)
    # By a finding's code and severity.
    found: defaultdict[Key, Flagged] = field(default_factory=lambda: defaultdict(Flagged))
    # By rule, for those that restate their finding.
    names: defaultdict[str, frozenset[str]] = field(default_factory=lambda: defaultdict(frozenset))
    tags: defaultdict[str, Flagged] = field(default_factory=lambda: defaultdict(Flagged))
    empty: Flagged = field(default_factory=Flagged)
    # Counted, but too long for the rules.
    unchecked: Flagged = field(default_factory=Flagged)
    # Read, though they gave no ids to count.
    unmeasured: int = 0
    # The rows that a trainer may read otherwise, in all and by the keys of `CHANGES`.
    changed: Flagged = field(default_factory=Flagged)
    changes: defaultdict[str, Flagged] = field(default_factory=lambda: defaultdict(Flagged))
    # Of the tokens in rows that have labels for each.
    labelled: int = 0
    learned: int = 0
    unknown_tokens: int = 0
    unknown_characters: Counter[str] = field(default_factory=Counter)
    special: Flagged = field(default_factory=Flagged)
    special_tokens: Counter[str] = field(default_factory=Counter)
    coverages: frozenset[Coverage] = frozenset()

    @property
    def total(self) -> int:
        return self.sizes.counts.total() + self.skipped.total + self.unmeasured

    def merge(self, other: "Counts") -> None:
        """Only `skipped` changes in place, so a shallow copy can be read while this goes on."""
        self.skipped.merge(other.skipped)
        for name in (each.name for each in fields(Counts) if each.name != "skipped"):
            setattr(self, name, _sum(getattr(self, name), getattr(other, name)))

    def measure(
        self,
        row: DataRow,
        batch: Batch,
        sides: Sequence[Row],
        room: int = sys.maxsize,
        prompts: Sequence[int] | None = None,
    ) -> int:
        """Count a row's tokens, and give its length. Of a preference's two sides, each figure is the greater.

        `room` is the most tokens that a collator lets through. `prompts` are the lengths of the sides' prompts.
        """
        length = max(len(side.real) for side in sides)
        self.sizes.add(length, row)
        if batch.target and isinstance(target := sides[0].target, list):
            self.targets.add(len(target), row)
        self.widths.add(min(max((len(each) for side in sides for each in side.samples), default=0), room), row)
        of_sides = (answer_edges(batch, side, prompts[at] if prompts else None) for at, side in enumerate(sides))
        if batch.predicts_next and (edges := list(filter(None, of_sides))):
            self.answer_starts.add(max(start for start, _ in edges), row)
            self.answer_ends.add(max(end for _, end in edges), row)
        if not length or is_empty(row) or (batch.given and any(has_empty_answer(batch, side) for side in sides)):
            self.empty.add(length, row)
        if batch.pairs and (apart := parting(batch, *sides)):
            self.partings.add(apart, row)
        self._count_media(length, row, batch, sides)
        return length

    def _count_media(self, length: int, row: DataRow, batch: Batch, sides: Sequence[Row]) -> None:
        media = [] if batch.given else [source.chat.media for source in batch.sources if source.chat]
        if any(each.uncounted for each in media):
            self.uncounted.add(length, row)
        image_id = batch.checkpoint.image_id if batch.given or any(each.pictures for each in media) else None
        if image_id is None:
            return
        tokens = [side.input_ids[side.real.start : side.real.stop].count(image_id) for side in sides]
        if ends := [picture_end(batch, side, image_id) for side, total in zip(sides, tokens, strict=True) if total]:
            self.picture_tokens += max(tokens)
            self.picture_ends.add(max(ends), row)

    def count_labels(self, batch: Batch, prompts: Sequence[int] | None = None) -> None:
        """With `prompts`, all that follows them is learned, such as the line break after an answer's end marker."""
        for at, row in enumerate(batch.rows):
            if row.labels is not None:
                predicted = row.labels[max(row.real.start, batch.predicts_next) : row.real.stop]
                self.labelled += len(row.real)
                self.learned += len(row.real) - prompts[at] if prompts else len(predicted) - predicted.count(IGNORED)

    def count_changes(self, length: int, row: DataRow, changes: Collection[str]) -> None:
        if changes:
            self.changed.add(length, row)
        for key in changes:
            self.changes[key].add(length, row)

    def flag(self, length: int, row: DataRow, faults: Mapping[Rule, Fault]) -> None:
        for key in set(map(key_of, faults, faults.values())):
            self.found[key].add(length, row)
        for rule, fault in faults.items():
            if fault.names:
                self.names[rule.code] = _sum(self.names[rule.code], frozenset(fault.names))

    def count_odd_tokens(
        self, length: int, row: DataRow, sources: Sequence[Source], spots: Spots, checkpoint: Checkpoint
    ) -> None:
        """The unknown tokens with the characters behind them, and the special tokens that a typed row spells."""
        for number, token, _ in spots.get(unknown_tokens, ()):
            self.unknown_tokens += 1
            word = sources[number].excerpt(token, token + 1)
            for character in unknown_characters(word, checkpoint) or ([WHOLE_WORD] if word else []):
                self.unknown_characters[character] += 1
        specials = checkpoint.facts.specials
        spelled = {specials[sources[number].ids[token]] for number, token, _ in spots.get(special_token_in_text, ())}
        if spelled:
            self.special.add(length, row)
            self.special_tokens.update(spelled)


def key_of(rule: Rule, fault: Fault) -> Key:
    return rule.code, fault.severity or rule.severities[0]


def _sum(one: Any, other: Any) -> Any:
    if isinstance(one, defaultdict):
        return defaultdict(one.default_factory, one | {key: _sum(one.get(key), other[key]) for key in other})
    if isinstance(other, frozenset):
        both = other.union(one or ())
        return frozenset(sorted(both, key=str)[:_MOST_NAMES]) if len(both) > _MOST_NAMES else both
    return other if one is None else one + other


@dataclass(kw_only=True)
class Tally(Counts):
    """The counts of a whole set, and what it takes to put its findings into words."""

    checker: Checker
    # The first batch that showed each finding, where a collator or the user made the batches.
    batches: dict[Key, Batch] = field(default_factory=dict)
    _worded: dict[tuple[Key, int], Finding] = field(default_factory=dict)

    @property
    def checkpoint(self) -> Checkpoint:
        return self.checker.checkpoint

    @property
    def kind(self) -> str:
        return self.checker.columns.kind

    @property
    def specials(self) -> int:
        return self.checker.specials

    @property
    def coverage(self) -> Coverage | None:
        return Coverage.of_all(self.coverages) if self.coverages else None

    def flagged(self, code: str) -> Flagged:
        return sum((rows for key, rows in self.found.items() if key[0] == code), Flagged())

    def snapshot(self) -> "Tally":
        """A copy that another thread can read while this one goes on."""
        frozen = copy(self)
        frozen.skipped = copy(self.skipped)
        return frozen

    def worded(self, key: Key) -> Finding:
        """The finding as it reads for its first row, under that row's number."""
        _, row = self.found[key].first[0]
        if (key, row.number) not in self._worded:
            batch = self.batches.get(key) or with_row_names(self.checker.batch([row]), [row])
            by_chance = Finding(*key, f"Row {row.number:,} had this once.", "The tokenizer or the template is random.")
            found = {(each.code, each.severity): each for each in reversed(find(batch))}
            self._worded[key, row.number] = found.get(key, by_chance)
        return self._worded[key, row.number]
