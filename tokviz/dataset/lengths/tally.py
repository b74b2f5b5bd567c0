"""Taking rows in chunk by chunk, and keeping only counts and a few rows to show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain
from os.path import commonprefix
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.lengths.checking import Checker, groups, with_row_names
from tokviz.dataset.lengths.counts import Flagged, Reach
from tokviz.dataset.lengths.screening import fast_ids, suspects
from tokviz.dataset.readers.rows import DataRow, Skipped
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.findings import Finding, find
from tokviz.findings.chats.turns import end_cell, is_cut_answer
from tokviz.findings.coverage import Coverage, coverage
from tokviz.jobs import in_threads

# Each finding, with the places among some rows that it holds for.
Found = list[tuple[Finding, set[int]]]

# Stands for the unknown words in which every character is known.
WHOLE_WORD = ""
# These are about how tokviz itself ran the rows, or are worked out from the lengths.
_OF_SPELLED_TOKENS = ("special-token-in-text", "double-bos", "double-eos")
_NOT_OF_THE_DATA = ("ragged-batch", "no-assistant-mask", "exceeds-model-limit", "offsets-unavailable", "task-not-set")


@dataclass
class Tally:
    checker: Checker
    skipped: Skipped = field(default_factory=Skipped)
    # Whole rows with their special tokens; then up to where the answers start, end, and the two sides differ.
    sizes: Reach = field(default_factory=Reach)
    answer_starts: Reach = field(default_factory=Reach)
    answer_ends: Reach = field(default_factory=Reach)
    partings: Reach = field(default_factory=Reach)
    # By code and severity: the finding in the words of its first row, and its rows.
    found: dict[tuple[str, str], tuple[Finding, Flagged]] = field(default_factory=dict)
    # By code: the first batch of a collator that showed what its rows do not.
    collated: dict[str, Batch] = field(default_factory=dict)
    empty: Flagged = field(default_factory=Flagged)
    # Of the tokens in rows that have labels for each.
    labelled: int = 0
    learned: int = 0
    unknown_tokens: int = 0
    unknown_characters: Counter[str] = field(default_factory=Counter)
    special: Flagged = field(default_factory=Flagged)
    special_tokens: Counter[str] = field(default_factory=Counter)
    coverage: Coverage | None = None
    # The longest sample of each row, where rows can be packed.
    _unpacked: Reach = field(default_factory=Reach)

    @property
    def widths(self) -> Reach:
        """What the model's limit applies to."""
        return self._unpacked if self.kind == "ids" else self.sizes

    @property
    def checkpoint(self) -> Checkpoint:
        return self.checker.checkpoint

    @property
    def kind(self) -> str:
        return self.checker.columns.kind

    @property
    def specials(self) -> int:
        """How many special tokens each row gains. A chat's template writes its own."""
        facts = self.checkpoint.facts
        return (
            facts.added_to_pair if self.kind == "pairs" else facts.added_to_text * (self.kind not in ("chats", "ids"))
        )

    def flagged(self, code: str) -> Flagged:
        return next((rows for (own, _), (_, rows) in self.found.items() if own == code), Flagged())

    def snapshot(self) -> "Tally":
        """A copy that another thread can read while this one goes on."""
        return replace(self, **{name: copy(value) for name, value in vars(self).items() if name != "checker"})

    def count(self, chunks: Iterable[list[DataRow]]) -> Iterator[int]:
        """Take in the chunks, and yield the rows done so far."""
        if self.kind in ("texts", "pairs"):
            # The backend encodes one chunk while Python reads the next.
            for chunk, ids in in_threads(lambda rows: fast_ids(self.checkpoint, self._inputs(rows)), chunks, 1):
                yield self._add_plain(chunk, ids)
            return
        # One thread runs rules while the other waits for the template or the backend.
        for _, (checked, skipped) in in_threads(self._checked, chain.from_iterable(map(groups, chunks)), 2):
            for row, reason in skipped.first:
                self.skipped.add(row, reason)
            for rows, batch, found in checked:
                self.measure(rows, batch)
                self.note(rows, batch, found)
            yield self.sizes.counts.total()

    def _checked(self, group: list[DataRow]) -> tuple[list[tuple[Sequence[DataRow], Batch, Found]], Skipped]:
        skipped = Skipped()
        batches = self.checker.batches(group, skipped)
        return [(rows, batch, self.findings_in(rows, batch)) for rows, batch in batches], skipped

    def _inputs(self, rows: list[DataRow]) -> list[Any]:
        return [row.inputs[0] for row in rows] if self.kind == "texts" else [tuple(row.inputs) for row in rows]

    def _add_plain(self, rows: list[DataRow], ids: list[list[int]]) -> int:
        specials = self.specials
        lengths = [len(each) + specials for each in ids]
        self.sizes.add(lengths, rows)
        self.empty = self.empty.plus(
            [each for each in zip(lengths, rows, strict=True) if not all(map(str.strip, each[1].inputs))]
        )
        if self.checker.settings.get("task") in (None, "inspect"):
            # The first row says what holds for the checkpoint, whatever the text.
            checked = sorted({*suspects(self.checkpoint, self._inputs(rows), ids), *([] if self.coverage else [0])})
        else:  # The screen knows only the rules about text.
            checked = list(range(len(rows)))
        for own, batch in self.checker.batches([rows[number] for number in checked], Skipped()):
            self.note(own, batch, self.findings_in(own, batch))
        return self.sizes.counts.total()

    def measure(self, rows: Sequence[DataRow], batch: Batch, counts_labels: bool = True) -> None:
        sides = [batch.rows[number :: len(rows)] for number in range(len(rows))]
        lengths = [max(len(row.real) for row in own) for own in sides]
        self.sizes.add(lengths, rows)
        self.empty = self.empty.plus([each for each in zip(lengths, rows, strict=True) if _is_empty(*each)])
        self._unpacked.add([max(max(map(len, row.samples), default=0) for row in own) for own in sides], rows)
        if counts_labels:
            self.count_labels(batch)
        if batch.predicts_next:
            spans = ([span for row in own if (span := _answers(batch, row))] for own in sides)
            answered = [(own, row) for own, row in zip(spans, rows, strict=True) if own]
            for reach, edge in ((self.answer_starts, 0), (self.answer_ends, 1)):
                reach.add([max(span[edge] for span in own) for own, _ in answered], [row for _, row in answered])
        if batch.pairs:
            differing = [
                (one, other, row)
                for (one, other), row in zip(sides, rows, strict=True)
                if one.input_ids != other.input_ids
            ]
            shared = [len(commonprefix([one.input_ids, other.input_ids])) + 1 for one, other, _ in differing]  # noqa: RUF071
            self.partings.add(shared, [row for *_, row in differing])

    def count_labels(self, batch: Batch) -> None:
        for row in (row for row in batch.rows if row.labels is not None):
            labels = (row.labels or [])[max(row.real.start, batch.predicts_next) : row.real.stop]
            self.labelled += len(row.real)
            self.learned += len(labels) - labels.count(IGNORED)

    def findings_in(self, rows: Sequence[DataRow], batch: Batch) -> Found:
        found = []
        for finding in (each for each in find(batch) if each.code not in _NOT_OF_THE_DATA):
            numbers = {*finding.examples, *(_owner(batch, len(rows), row, start) for row, start, _ in finding.cells)}
            found.append((finding, {number % len(rows) for number in numbers} or set(range(len(rows)))))
        return found

    def note(self, rows: Sequence[DataRow], batch: Batch, found: Found, is_collated: bool = False) -> None:
        self.coverage = self.coverage or coverage(batch)
        for finding, numbers in found:
            key = finding.code, finding.severity
            worded, flagged = self.found.get(key) or (
                self._worded(finding, rows, batch, min(numbers), is_collated),
                Flagged(),
            )
            lengths = (len(batch.rows[number % len(batch.rows)].real) for number in numbers)
            self.found[key] = (
                worded,
                flagged.plus([(length, rows[n]) for length, n in zip(lengths, numbers, strict=True)]),
            )
            if is_collated:
                self.collated.setdefault(finding.code, batch)
            elif finding.code == "unknown-tokens":
                self._blame(batch)
        self._count_spelled(rows, batch, [finding for finding, _ in found if finding.code in _OF_SPELLED_TOKENS])

    def _count_spelled(self, rows: Sequence[DataRow], batch: Batch, findings: list[Finding]) -> None:
        cells = (cells for finding in findings if not batch.given for cells in finding.cells)
        spelled = {(row, id) for row, start, stop in cells for id in batch.rows[row].input_ids[start:stop]}
        lengths = {row % len(rows): len(batch.rows[row].real) for row, _ in spelled}
        self.special = self.special.plus([(length, rows[number]) for number, length in lengths.items()])
        self.special_tokens.update(self.checkpoint.tokens([id for _, id in spelled]))

    def _worded(
        self, finding: Finding, rows: Sequence[DataRow], batch: Batch, first: int, is_collated: bool
    ) -> Finding:
        """The finding as it reads for its first row alone, under that row's own number."""
        tries = [] if is_collated else [with_row_names(self.checker.batch([rows[first]]), [rows[first]])]
        if len(batch.rows) == len(rows) * (1 + bool(batch.pairs)):
            tries.append(with_row_names(batch, rows))
        worded = next((each for tried in tries for each in find(tried) if each.code == finding.code), finding)
        return replace(
            worded,
            severity=finding.severity,
            detail=worded.detail + " It shows in the batches as they are collated." * is_collated,
        )

    def _blame(self, batch: Batch) -> None:
        """Count the characters behind the unknown tokens."""
        unk = self.checkpoint.facts.unk
        words = Counter(source.excerpt(at, at + 1) for n, source in enumerate(batch.sources) for at in batch.unknown(n))
        self.unknown_tokens += words.total()
        characters = list(set("".join(words)))
        ids = fast_ids(self.checkpoint, characters)
        unknown = {each for each, own in zip(characters, ids, strict=True) if unk and unk.id in own}
        for word, times in words.items():
            for character in [each for each in word if each in unknown] or [WHOLE_WORD] * bool(word):
                self.unknown_characters[character] += times


def _owner(batch: Batch, total: int, row: int, cell: int) -> int:
    """Which of the rows a cell came from. A collator may have joined them all into one."""
    if len(batch.rows) == 1 < total:
        return min(max(sum(start <= cell for start in batch.rows[0].sample_starts) - 1, 0), total - 1)
    return batch.rows[row].sample


def _answers(batch: Batch, row: Row) -> tuple[int, int] | None:
    """How many tokens it takes to reach the first that is learned, and the end of the last answer."""
    if row.labels is None or len(row.sample_starts) > 1:
        return None
    if not (learned := row.learned(row.real)):
        return None
    first, last = learned[0], learned[-1]
    if row.turns and is_cut_answer(batch, row, row.turns[-1]):  # It is counted as cut already.
        return first + 1 - row.real.start, 0
    for turn in [turn for turn in row.turns or () if turn.role == "assistant" and turn.closer and last in turn.whole]:
        last = min(last, end_cell(batch, row, turn))
    return first + 1 - row.real.start, last + 1 - row.real.start


def _is_empty(length: int, row: DataRow) -> bool:
    """A blank system prompt, tool call or tool result is usual."""
    texts: list[Any] = []
    for given in row.inputs:
        messages = given.get("messages", ())
        spoken = [each for each in messages if each["role"] not in ("system", "tool") and not each.get("tool_calls")]
        texts += [each.get("content") or "" for each in spoken or messages]
        texts += (
            [given["completion"]] if "completion" in given else ["".join(given["tokens"])] if "tokens" in given else []
        )
    return not length or not all(str(text).strip() for text in texts)
