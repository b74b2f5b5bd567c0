"""Tokenizing rows chunk by chunk, and keeping only counts and a few rows to show."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.unknown import unknown_places
from tokviz.dataset.readers.rows import DataRow, Skipped
from tokviz.encoding.chats.rendering import render_plainly
from tokviz.findings.text.vocabulary import is_meant_to_be_typed

SHOWN_ROWS = 10
# Stands for the unknown words in which every character is known.
WHOLE_WORD = ""


@dataclass
class Flagged:
    """How many rows have some trait, and the first of them with their lengths."""

    rows: int = 0
    first: list[tuple[int, DataRow]] = field(default_factory=list)

    def add(self, length: int, row: DataRow) -> None:
        self.rows += 1
        if len(self.first) < SHOWN_ROWS:
            self.first.append((length, row))


@dataclass
class Tally:
    checkpoint: Checkpoint
    kind: str
    template: str | None
    skipped: Skipped
    # How many rows have each length, special tokens included.
    lengths: Counter[int] = field(default_factory=Counter)
    longest: list[tuple[int, DataRow]] = field(default_factory=list)
    empty: Flagged = field(default_factory=Flagged)
    unknown: Flagged = field(default_factory=Flagged)
    special: Flagged = field(default_factory=Flagged)
    unknown_tokens: int = 0
    unknown_characters: Counter[str] = field(default_factory=Counter)
    special_tokens: Counter[str] = field(default_factory=Counter)

    @property
    def specials(self) -> int:
        """How many special tokens each row gains. A chat's template writes its own."""
        facts = self.checkpoint.facts
        return {"texts": facts.added_to_text, "pairs": facts.added_to_pair}.get(self.kind, 0)

    def count(self, chunks: Iterable[list[DataRow]]) -> Iterator[int]:
        """Take in the chunks, and yield the rows done so far. The backend encodes one while Python reads the next."""
        with ThreadPoolExecutor(1) as pool:
            waiting: tuple[list[DataRow], list[Any], Future[list[list[int]]]] | None = None
            for chunk in chunks:
                rows, inputs = self.inputs(chunk)
                last, waiting = waiting, (rows, inputs, pool.submit(self._ids, inputs))
                if last:
                    yield self._add(last[0], last[1], last[2].result())
            if waiting:
                yield self._add(waiting[0], waiting[1], waiting[2].result())

    def inputs(self, chunk: list[DataRow]) -> tuple[list[DataRow], list[Any]]:
        """The rows that can be tokenized, and what the tokenizer is given for each."""
        if self.kind != "chats":
            return chunk, [row.inputs[0] if self.kind == "texts" else tuple(row.inputs) for row in chunk]
        rendered = render_plainly([row.inputs[0] for row in chunk], self.template, self.checkpoint)
        kept = []
        for row, result in zip(chunk, rendered, strict=True):
            if "error" in result:
                self.skipped.add(row, f"is refused by the chat template ({result['error']})")
            else:
                kept.append((row, result["text"]))
        return [row for row, _ in kept], [text for _, text in kept]

    def _ids(self, inputs: list[Any]) -> list[list[int]]:
        if not self.checkpoint.facts.has_offsets:
            return self.checkpoint.plain_ids(inputs) if inputs else []
        size = sum(len(given if isinstance(given, str) else "".join(given)) for given in inputs)
        with self.checkpoint.borrow_backend(size) as backend:
            return [encoding.ids for encoding in backend.encode_batch_fast(inputs, add_special_tokens=False)]

    def _add(self, rows: list[DataRow], inputs: list[Any], ids: list[list[int]]) -> int:
        facts, specials = self.checkpoint.facts, self.specials
        lengths = [len(each) + specials for each in ids]
        self.lengths.update(lengths)
        floor = self.longest[-1][0] if len(self.longest) == SHOWN_ROWS else -1
        longer = [(length, row) for length, row in zip(lengths, rows, strict=True) if length > floor]
        self.longest = heapq.nlargest(SHOWN_ROWS, self.longest + longer, key=lambda each: each[0])
        watched = {id for id, token in facts.specials.items() if not is_meant_to_be_typed(id, token, facts)}
        watched |= {facts.unk.id} if facts.unk else set()
        with_unknowns = []
        for length, row, given, row_ids in zip(lengths, rows, inputs, ids, strict=True):
            if self._has_empty_text(row):
                self.empty.add(length, row)
            if not watched.isdisjoint(row_ids) and self._flag(length, row, given, row_ids, watched):
                with_unknowns.append(given)
        if with_unknowns and facts.has_offsets:
            self._blame([text for given in with_unknowns for text in ([given] if isinstance(given, str) else given)])
        return self.lengths.total()

    def _has_empty_text(self, row: DataRow) -> bool:
        if self.kind != "chats":
            return not all(map(str.strip, row.inputs))
        # A blank system prompt, tool call or tool result is usual.
        turns = [
            each for each in row.inputs[0] if each["role"] not in ("system", "tool") and not each.get("tool_calls")
        ]
        return not all(str(each.get("content") or "").strip() for each in turns or row.inputs[0])

    def _flag(self, length: int, row: DataRow, given: Any, ids: list[int], watched: set[int]) -> bool:
        """Note the special tokens that the row spells, and say whether it has unknown ones."""
        facts = self.checkpoint.facts
        texts = [str(each.get("content", "")) for each in row.inputs[0]] if self.kind == "chats" else row.inputs
        tokens = [facts.specials[id] for id in watched.intersection(ids) if id in facts.specials]
        if spelled := [token for token in tokens if any(token in text for text in texts)]:
            self.special.add(length, row)
            self.special_tokens.update(spelled)
        unknown = len(unknown_places(facts, ids, "".join(given)))
        if unknown > 0:
            self.unknown.add(length, row)
            self.unknown_tokens += unknown
        return unknown > 0

    def _blame(self, texts: list[str]) -> None:
        """Count the characters behind the unknown tokens. Offsets cost more, so only these texts get them."""
        unk = self.checkpoint.facts.unk
        assert unk
        with self.checkpoint.borrow_backend(sum(map(len, texts))) as backend:
            encodings = backend.encode_batch(texts, add_special_tokens=False)
        words = Counter(
            text[slice(*encoding.token_to_chars(at))]
            for text, encoding in zip(texts, encodings, strict=True)
            for at in unknown_places(self.checkpoint.facts, encoding.ids, text, encoding.offsets)
        )
        characters = list(set("".join(words)))
        unknown = {each for each, ids in zip(characters, self._ids(characters), strict=True) if unk.id in ids}
        for word, times in words.items():
            for character in [each for each in word if each in unknown] or [WHOLE_WORD]:
                self.unknown_characters[character] += times
