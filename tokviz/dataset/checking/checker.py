"""Rows of a data set as batches, so that the rules for a batch are the rules for a set."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokviz.case import Case, limits
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.converters import with_plain_contents
from tokviz.dataset.readers.rows import REFUSED, DataRow, Skipped
from tokviz.dataset.readers.shapes import Columns
from tokviz.encoding import Batch, encode
from tokviz.encoding.chats.process import EndlessTemplateError
from tokviz.encoding.chats.rendering import NoTemplateError, takes_parts, template_of
from tokviz.errors import TokvizError
from tokviz.findings import Finding, find
from tokviz.findings.labels.kinds import likely_task

_MOST_ROWS = limits.INPUTS // 4
# These are about how tokviz itself ran the rows, or are worked out from the lengths.
_NOT_OF_THE_DATA = ("ragged-batch", "no-assistant-mask", "exceeds-model-limit", "offsets-unavailable", "task-not-set")


@dataclass(frozen=True)
class Checker:
    checkpoint: Checkpoint
    columns: Columns
    # The keys of a case that hold for every row, such as the checkpoint's name and a template.
    settings: dict[str, Any]
    # Whether chats may be counted from their stretches. Whoever allows it must start over on `WrongCutsError`.
    may_cut: bool = False

    def __post_init__(self) -> None:
        if self.columns.kind == "chats":
            try:
                template_of(Case(**self.settings), self.checkpoint)
            except NoTemplateError as error:
                alone = f" The rows are read as {self.columns.says}; name a column to measure it alone."
                raise TokvizError(str(error) + alone * (self.columns.shape != "plain"), **error.remedy) from None

    @cached_property
    def joins_parts(self) -> bool:
        return not takes_parts(Case(**self.settings), self.checkpoint)

    @property
    def appends_eos(self) -> bool:
        return self.columns.kind == "completions" and self.checkpoint.facts.eos is not None

    def keys(self, rows: Sequence[DataRow]) -> dict[str, Any]:
        """The case of these rows. Where a row has two sides, all the first sides come first."""
        kind = self.columns.kind
        if kind in ("texts", "pairs"):
            columns = zip(*(row.inputs for row in rows), strict=True)
            return {**self.settings, **dict(zip(("texts", "pairs"), map(list, columns), strict=False))}
        inputs = [each for side in zip(*(row.inputs for row in rows), strict=True) for each in side]
        if kind == "ids":
            return {**self.settings, "batch": {name: [each[name] for each in inputs] for name in inputs[0]}}
        if kind == "words":
            tags = [each["ner_tags"] for each in inputs] if inputs[0].get("ner_tags") and self._has_offsets else None
            return {**self.settings, "words": [each["tokens"] for each in inputs], "tags": tags}
        if kind == "chats":
            chats = [each["messages"] for each in inputs]
            has_parts = any(isinstance(message.get("content"), list) for chat in chats for message in chat)
            chats = list(map(with_plain_contents, chats)) if has_parts and self.joins_parts else chats
            given = {"chats": chats, "tools": inputs[0]["tools"]}
        else:
            given = {
                key: [each[own] for each in inputs] for key, own in (("texts", "prompt"), ("completions", "completion"))
            }
        trains = self.checkpoint.kind == "decoder" and self._has_offsets and self.columns.has_answers
        training = {"task": "train", "label_rule": "answer"} if trains else {}
        return {**training, "append_eos": self.appends_eos or None, **self.settings, **given}

    @property
    def _has_offsets(self) -> bool:
        return self.checkpoint.facts.has_offsets

    def batches(self, rows: Sequence[DataRow], skipped: Skipped) -> Iterator[tuple[Sequence[DataRow], Batch]]:
        """The rows in groups, each with its batch. A row that cannot be run is skipped."""
        for group in groups(rows):
            parts = list(self._halving(group, skipped))
            others = [row for rows, _ in parts for row in rows]
            # Some rules weigh a row against the rest of its batch, so a skipped row must not part them.
            yield from self._halving(others, skipped) if len(parts) > 1 and len(others) < len(group) else parts

    def _halving(self, rows: Sequence[DataRow], skipped: Skipped) -> Iterator[tuple[Sequence[DataRow], Batch]]:
        try:
            batch = self.batch(rows)
        except EndlessTemplateError:
            raise
        except TokvizError as error:
            if len(rows) == 1:
                cause = str(error).removeprefix("The chat template fails")
                skipped.add(rows[0], f"{REFUSED}{cause}" if cause != str(error) else f"cannot be run: {error}")
            else:
                yield from self._halving(rows[: len(rows) // 2], skipped)
                yield from self._halving(rows[len(rows) // 2 :], skipped)
        else:
            yield rows, batch

    def batch(self, rows: Sequence[DataRow]) -> Batch:
        keys = self.keys(rows)
        if self.columns.kind != "ids":
            batch = encode(Case.from_dict(keys), self.checkpoint)
            return batch.as_pairs() if self.columns.shape == "preference" else batch
        batch = self.made_elsewhere(keys["batch"])
        # Rows that are not collated are pairs only where they say so.
        return replace(batch, pairs=0) if "input_ids" in keys["batch"] else batch

    def made_elsewhere(self, fields: dict[str, Any]) -> Batch:
        """The fields are known to hold ids, and validating each again would take longer than the rules do."""
        batch = encode(Case.model_construct(**self.settings, batch=fields), self.checkpoint)
        task = batch.case.task or likely_task(batch) or ("train" if any(row.turns for row in batch.rows) else None)
        return replace(batch, case=batch.case.model_copy(update={"task": task}))


def of_the_data(batch: Batch) -> list[Finding]:
    return [finding for finding in find(batch) if finding.code not in _NOT_OF_THE_DATA]


def groups(rows: Sequence[DataRow]) -> Iterator[list[DataRow]]:
    """Rows that can share a case."""
    alike: dict[str, list[DataRow]] = {}
    for row in rows:
        alike.setdefault(_what_is_shared(row), []).append(row)
    for group in alike.values():
        for start in range(0, len(group), _MOST_ROWS):
            yield group[start : start + _MOST_ROWS]


def _what_is_shared(row: DataRow) -> str:
    """A case has one list of tools, and the same fields for each row."""
    first = row.inputs[0]
    if not isinstance(first, dict):
        return ""
    if "tools" in first:
        return json.dumps(first["tools"], default=str) if first["tools"] else ""
    return str([key for key in first if first[key] is not None])


def with_row_names(batch: Batch, rows: Sequence[DataRow]) -> Batch:
    sides = (" (chosen)", " (rejected)") if batch.pairs else ("",)
    return batch.named(f"row {row.number:,}{side}" for side in sides for row in rows)
