"""Taking rows in chunk by chunk, and keeping only counts and a few rows to show."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from operator import attrgetter
from os.path import commonprefix
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.checker import Checker, groups, of_the_data, with_row_names
from tokviz.dataset.checking.counts import Flagged, Reach
from tokviz.dataset.checking.screening import fast_ids, suspects
from tokviz.dataset.checking.sizes import Size, learned_count, size_of
from tokviz.dataset.checking.sorting import Filled, Forms, forms_for
from tokviz.dataset.readers.rows import DataRow, Skipped
from tokviz.encoding import Batch
from tokviz.findings import Finding, find
from tokviz.findings.chats.messages import unknown_roles
from tokviz.findings.chats.turns import has_empty_answer
from tokviz.findings.coverage import Coverage, coverage
from tokviz.jobs import in_threads

# Each finding, with the places among some rows that it holds for.
Found = list[tuple[Finding, set[int]]]
Checked = tuple[Sequence[DataRow], Batch, Found]
# Gives the batch in which a finding was made, with its rows under their own numbers.
Named = Callable[[], Batch]

# Stands for the unknown words in which every character is known.
WHOLE_WORD = ""
_MOST_ROLES = 20
_OF_SPELLED_TOKENS = ("special-token-in-text", "double-bos", "double-eos")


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
    unknown_roles: list[str] = field(default_factory=list)
    special: Flagged = field(default_factory=Flagged)
    special_tokens: Counter[str] = field(default_factory=Counter)
    coverage: Coverage | None = None
    # The longest sample of each row, where rows can be packed.
    _unpacked: Reach = field(default_factory=Reach)
    forms: Forms | None = None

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
        counts = {name: value for name, value in vars(self).items() if name not in ("checker", "forms")}
        return replace(self, **{name: copy(value) for name, value in counts.items()})

    def count(self, chunks: Iterable[list[DataRow]]) -> Iterator[int]:
        """Take in the chunks, and yield the rows done so far."""
        if self.kind in ("texts", "pairs"):
            # The backend encodes one chunk while Python reads the next.
            for chunk, ids in in_threads(lambda rows: fast_ids(self.checkpoint, self._inputs(rows)), chunks, 1):
                yield self._add_plain(chunk, ids)
            return
        self.forms = self.forms or forms_for(self.checker)
        # One thread runs rules while the other waits for the template or the backend.
        for _, (filled, checked, skipped) in in_threads(self._checked, chain.from_iterable(map(groups, chunks)), 2):
            for row, reason in skipped.first:
                self.skipped.add(row, reason)
            for rows, batch, found in checked:
                self.measure(rows, batch)
                self.note(rows, batch, found)
            self._add_filled(filled)
            yield self.sizes.counts.total()

    def _checked(self, group: list[DataRow]) -> tuple[list[Filled], list[Checked], Skipped]:
        skipped = Skipped()
        filled, others = self.forms.sort(group) if self.forms else ([], group)
        batches = self.checker.batches(others, skipped)
        return filled, [(rows, batch, self.findings_in(rows, batch)) for rows, batch in batches], skipped

    def _add_filled(self, filled: list[Filled]) -> None:
        self._add_sizes([each.row for each in filled], [each.size for each in filled])
        self.labelled += sum(each.size.length for each in filled if each.form.has_labels)
        self.learned += sum(each.learned for each in filled)
        by_code: dict[str, tuple[Finding, list[tuple[int, DataRow]]]] = {}
        for row, form, size, _ in filled:
            for finding in form.findings:
                by_code.setdefault(finding.code, (finding, []))[1].append((size.length, row))
        for finding, rows in by_code.values():
            self._flag(finding, rows)

    def _inputs(self, rows: list[DataRow]) -> list[Any]:
        return [row.inputs[0] for row in rows] if self.kind == "texts" else [tuple(row.inputs) for row in rows]

    def _add_plain(self, rows: list[DataRow], ids: list[list[int]]) -> int:
        specials = self.specials
        lengths = [len(each) + specials for each in ids]
        self.sizes.add(lengths, rows)
        if not all(map(str.strip, chain.from_iterable(map(attrgetter("inputs"), rows)))):
            sized = zip(lengths, rows, strict=True)
            self.empty = self.empty.plus([each for each in sized if not all(map(str.strip, each[1].inputs))])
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
        sizes = [size_of(batch, own) for own in sides]
        self._add_sizes(rows, sizes)
        empty = [
            (size.length, row)
            for size, row, own in zip(sizes, rows, sides, strict=True)
            if _is_empty(size.length, row) or (batch.given and any(has_empty_answer(batch, side) for side in own))
        ]
        self.empty = self.empty.plus(empty)
        if counts_labels:
            self.count_labels(batch)
        if batch.pairs:
            differing = [
                (one, other, row)
                for (one, other), row in zip(sides, rows, strict=True)
                if one.input_ids != other.input_ids
            ]
            shared = [len(commonprefix([one.input_ids, other.input_ids])) + 1 for one, other, _ in differing]  # noqa: RUF071
            self.partings.add(shared, [row for *_, row in differing])

    def _add_sizes(self, rows: Sequence[DataRow], sizes: list[Size]) -> None:
        self.sizes.add([size.length for size in sizes], rows)
        self._unpacked.add([size.unpacked for size in sizes], rows)
        answered = [row for size, row in zip(sizes, rows, strict=True) if size.answers]
        for reach, edge in ((self.answer_starts, 0), (self.answer_ends, 1)):
            reach.add([size.answers[edge] for size in sizes if size.answers], answered)

    def count_labels(self, batch: Batch) -> None:
        for row in (row for row in batch.rows if row.labels is not None):
            self.labelled += len(row.real)
            self.learned += learned_count(batch, row)

    def findings_in(self, rows: Sequence[DataRow], batch: Batch) -> Found:
        found = []
        for finding in of_the_data(batch):
            numbers = {*finding.examples, *(_owner(batch, len(rows), row, start) for row, start, _ in finding.cells)}
            found.append((finding, {number % len(rows) for number in numbers} or set(range(len(rows)))))
        return found

    def note(self, rows: Sequence[DataRow], batch: Batch, found: Found, is_collated: bool = False) -> None:
        self.coverage = self.coverage or coverage(batch)
        for finding, numbers in found:
            flagged = [(len(batch.rows[number % len(batch.rows)].real), rows[number]) for number in sorted(numbers)]
            is_in_step = len(batch.rows) == len(rows) * (1 + bool(batch.pairs))
            self._flag(finding, flagged, partial(with_row_names, batch, rows) if is_in_step else None, is_collated)
            if is_collated:
                self.collated.setdefault(finding.code, batch)
            elif finding.code == "unknown-tokens":
                self._blame(batch)
            if finding.code == "unknown-role":
                self.unknown_roles = list(dict.fromkeys([*self.unknown_roles, *unknown_roles(batch)]))[:_MOST_ROLES]
        self._count_spelled(rows, batch, [finding for finding, _ in found if finding.code in _OF_SPELLED_TOKENS])

    def _count_spelled(self, rows: Sequence[DataRow], batch: Batch, findings: list[Finding]) -> None:
        cells = (cells for finding in findings if not batch.given for cells in finding.cells)
        spelled = {(row, id) for row, start, stop in cells for id in batch.rows[row].input_ids[start:stop]}
        lengths = {row % len(rows): len(batch.rows[row].real) for row, _ in spelled}
        self.special = self.special.plus([(length, rows[number]) for number, length in lengths.items()])
        self.special_tokens.update(self.checkpoint.tokens([id for _, id in spelled]))

    def _flag(
        self, finding: Finding, rows: list[tuple[int, DataRow]], named: Named | None = None, is_collated: bool = False
    ) -> None:
        """`rows` are in order, each with its length."""
        key, first = (finding.code, finding.severity), rows[0][1]
        worded, flagged = self.found.get(key, (finding, Flagged()))
        if not flagged.rows or (first.number < flagged.first[0][1].number and not is_collated):
            worded = self._worded(finding, first, named, is_collated)
        self.found[key] = worded, flagged.plus(rows)

    def _worded(self, finding: Finding, first: DataRow, named: Named | None, is_collated: bool) -> Finding:
        """The finding as it reads for its first row alone, under that row's own number."""
        tries = [] if is_collated else [with_row_names(self.checker.batch([first]), [first])]
        tries += [named()] if named else []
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
