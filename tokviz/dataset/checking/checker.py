"""Rows of a data set as batches, so that the rules for a batch are the rules for a set."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from typing import Any

from tokviz.case import Case, Task, limits
from tokviz.case.pictures import kind_of
from tokviz.case.trainers import has_preferences
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.converters import with_plain_contents
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.rows import REFUSED, DataRow, Skipped
from tokviz.dataset.readers.shapes import Columns
from tokviz.encoding import Batch, encode
from tokviz.encoding.chats.mends import Chat
from tokviz.encoding.chats.pictures import media_in, uncounted_in
from tokviz.encoding.chats.process import EndlessTemplateError
from tokviz.encoding.chats.rendering import NoTemplateError, takes_parts, template_of, texts_of
from tokviz.encoding.plan import call_arguments
from tokviz.errors import TokvizError
from tokviz.findings.labels.kinds import likely_task

_MOST_ROWS = limits.INPUTS // 4
_PER_ROW = ("texts", "pairs", "completions", "words", "tags", "chats")


@dataclass(frozen=True)
class Checker:
    checkpoint: Checkpoint
    columns: Columns
    # The keys of a case that hold for every row, such as the checkpoint's name and a template.
    settings: dict[str, Any]
    # What the last rows were like, which decides only how quickly the next are checked.
    recent: dict[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.columns.kind == "chats":
            # Settings that the processor refuses are no fault of any row.
            self._with_pictures([], "", self.case)
            try:
                template_of(self.case, self.checkpoint)
            except NoTemplateError as error:
                alone = f" The rows are read as {self.columns.says}; name a column to measure it alone."
                raise TokvizError(f"{error}{'' if self.columns.shape == 'plain' else alone}", **error.remedy) from None

    @cached_property
    def case(self) -> Case:
        """The settings, with empty texts in place of the rows."""
        return Case.model_validate(
            self._shared | {"texts": [""], "pairs": [""] if self.columns.kind == "pairs" else None}
        )

    @cached_property
    def _shared(self) -> dict[str, Any]:
        """The settings. Texts to train on are ended and labelled as TRL does it, unless the settings say how."""
        given = {key: value for key, value in self.settings.items() if value is not None}
        ended = {"append_eos": True} if self.checkpoint.facts.eos else {}
        return {**ended, "label_rule": "mask", **given} if self._trains_on_texts else given

    @cached_property
    def _trains_on_texts(self) -> bool:
        return (self.columns.kind, self.checkpoint.kind, self.settings.get("task")) == ("texts", "decoder", "train")

    @cached_property
    def cuts_left(self) -> bool:
        return (self.case.truncation_side or self.checkpoint.facts.truncation_side) == "left"

    @cached_property
    def spared_bos(self) -> str | None:
        """TRL adds no special tokens to a text that starts with this."""
        facts, is_trained = self.checkpoint.facts, self._trains_on_texts or self.columns.kind == "completions"
        is_open = is_trained and facts.added_to_text and self.case.add_special_tokens is None
        return facts.bos.token if is_open and facts.bos else None

    def starts_with_bos(self, row: DataRow) -> bool:
        return self.spared_bos is not None and _whole_text(row).startswith(self.spared_bos)

    def changes(self, row: DataRow) -> set[str]:
        """The keys of `CHANGES` that hold for the row."""
        first, eos = row.inputs[0], self.checkpoint.facts.eos
        changes = {*self.columns.changes, *(first.get("changes", ()) if self.columns.convert else ())}
        if self.columns.kind == "chats" and self._joins(row):
            is_text = (
                isinstance(part.get("text") if isinstance(part, dict) else part, str)
                for content in _lists_of_parts(row)
                for part in content
            )
            changes |= {"parts"} if all(is_text) else {"parts", "other parts"}
        if self.starts_with_bos(row):
            changes.add("bos")
        is_unasked = self._trains_on_texts and self.settings.get("append_eos") is None
        if is_unasked and eos and not (first.endswith(eos.token) or self.checkpoint.facts.adds_eos):
            changes.add("eos")
        return changes

    def _joins(self, row: DataRow) -> bool:
        """Joining would lose the pictures of a checkpoint that takes them."""
        contents = _lists_of_parts(row)
        keeps = self.columns.places_media and any(kind_of(part) for content in contents for part in content)
        return bool(contents) and not keeps and self.joins_parts

    def learns_completions(self, row: DataRow) -> bool:
        """Whether all that follows the row's prompt is learned, as in TRL, and not only the answers in it."""
        has_prompt = not {"completion", "chosen"}.isdisjoint(self.columns.by_key)
        return has_prompt and self.case.label_rule in (None, "answer") and "weight" not in row.inputs[0]["changes"]

    @cached_property
    def has_plain_texts(self) -> bool:
        """Whether the tokenizer gets the rows as they are, and adds only its special tokens."""
        return self.columns.kind in ("texts", "pairs") and not (self.case.append_eos or call_arguments(self.case))

    @property
    def specials(self) -> int:
        """How many special tokens each row gains. A chat's template writes its own."""
        facts, kind = self.checkpoint.facts, self.columns.kind
        return facts.added_to_pair if kind == "pairs" else 0 if kind in ("chats", "ids") else facts.added_to_text

    @cached_property
    def joins_parts(self) -> bool:
        return not takes_parts(self.case, self.checkpoint)

    @property
    def appends_eos(self) -> bool:
        return self.columns.kind == "completions" and self.checkpoint.facts.eos is not None

    def keys(self, rows: Sequence[DataRow]) -> dict[str, Any]:
        """The case of these rows. Where a row has two sides, all the first sides come first."""
        kind, has_offsets = self.columns.kind, self.checkpoint.facts.has_offsets
        shared = self._shared | ({"add_special_tokens": False} if self.starts_with_bos(rows[0]) else {})
        if kind in ("texts", "pairs"):
            columns = zip(*(row.inputs for row in rows), strict=True)
            return {**shared, **dict(zip(("texts", "pairs"), map(list, columns), strict=False))}
        inputs = [each for side in zip(*(row.inputs for row in rows), strict=True) for each in side]
        if kind == "ids":
            return {**shared, "batch": {name: [each[name] for each in inputs] for name in inputs[0]}}
        if kind == "words":
            tags = [each["ner_tags"] for each in inputs] if inputs[0].get("ner_tags") and has_offsets else None
            return {**shared, "words": [each["tokens"] for each in inputs], "tags": tags}
        if kind == "chats":
            chats = [
                with_plain_contents(each["messages"]) if joins else each["messages"]
                for each, joins in zip(inputs, cycle(map(self._joins, rows)))
            ]
            variables = {**(self.case.chat_template_kwargs or {}), **inputs[0]["variables"]}
            given = {"chats": chats, "tools": inputs[0]["tools"], "chat_template_kwargs": variables or None}
            given |= {"add_generation_prompt": True} if self.columns.are_prompts else {}
        else:
            given = {
                key: [each[part] for each in inputs]
                for key, part in (("texts", "prompt"), ("completions", "completion"))
            }
        trains = self.checkpoint.kind == "decoder" and has_offsets and self.columns.has_answers
        training = {"task": "train", "label_rule": "answer"} if trains else {}
        return {**training, "append_eos": self.appends_eos or None, **shared, **given}

    def batches(self, rows: Sequence[DataRow], skipped: Skipped) -> Iterator[tuple[Sequence[DataRow], Batch]]:
        """The rows in groups, each with its batch. A row that cannot be run is skipped."""
        # How ids are read depends on the others in their batch, and the tokenizer's rows do not.
        for group in ([row] for row in rows) if self.columns.kind == "ids" else self.groups(rows):
            yield from self._halving(group, skipped)

    def groups(self, rows: Sequence[DataRow]) -> Iterator[list[DataRow]]:
        """Rows that can share a case."""
        alike: dict[tuple[str, bool], list[DataRow]] = {}
        for row in rows:
            alike.setdefault((_what_is_shared(row), self.starts_with_bos(row)), []).append(row)
        for group in alike.values():
            for start in range(0, len(group), _MOST_ROWS):
                yield group[start : start + _MOST_ROWS]

    def _halving(self, rows: Sequence[DataRow], skipped: Skipped) -> Iterator[tuple[Sequence[DataRow], Batch]]:
        try:
            batch = self.with_prompt_ids(rows, self.batch(rows))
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
            batch = self._with_lost_parts(rows, encode(Case.from_dict(keys), self.checkpoint))
            return batch.as_pairs() if self.columns.shape == "preference" else batch
        return self.made_elsewhere(keys["batch"], has_preferences(keys["batch"]))

    def _with_lost_parts(self, rows: Sequence[DataRow], batch: Batch) -> Batch:
        """The parts that joining has dropped are uncounted: the checkpoint's own code may put pictures in the text."""
        if self.columns.kind != "chats" or not any(map(self._joins, rows)):
            return batch
        sources = []
        for source in batch.sources:
            side, at = divmod(source.sample, len(rows))
            media = uncounted_in(rows[at].inputs[side]["messages"], "the template takes only text")
            is_lost = media.uncounted and self._joins(rows[at])
            sources.append(
                source.changed(chat=replace(source.chat, media=media)) if source.chat and is_lost else source
            )
        return replace(batch, sources=tuple(sources))

    def with_prompt_ids(self, rows: Sequence[DataRow], batch: Batch) -> Batch:
        """For chats that are a prompt and a completion: each with the ids of its prompt alone, as TRL renders it."""
        if not (batch.case.chats and batch.case.task == "train" and "prompt_messages" in rows[0].inputs[0]):
            return batch
        chats = zip(batch.case.chats, rows, strict=False)  # The sides of a preference have one prompt.
        prompts = [chat[: row.inputs[0]["prompt_messages"]] for chat, row in chats]
        texts = texts_of(batch.case, self.checkpoint, list(prompts), prompt=True)
        written = (self._with_pictures(chat, text or "", batch.case) for chat, text in zip(prompts, texts, strict=True))
        ids = self.checkpoint.plain_ids(list(written), split_special_tokens=False)
        sources = (each.changed(prompt_ids=ids[each.sample % len(rows)] or None) for each in batch.sources)
        return replace(batch, sources=tuple(sources))

    def _with_pictures(self, chat: Chat, text: str, case: Case) -> str:
        _, expansion = media_in(chat, text, case, self.checkpoint)
        return expansion.text if expansion else text

    def made_elsewhere(self, fields: dict[str, Any], are_pairs: bool | None = None) -> Batch:
        """The fields are known to hold ids, and validating each again would take longer than the rules do."""
        batch = encode(self.case.model_copy(update={"texts": None, "batch": fields}), self.checkpoint)
        if are_pairs is not None:
            batch = batch.as_pairs() if are_pairs else replace(batch, pairs=0)
        return replace(batch, case=batch.case.model_copy(update={"task": task_of(batch)}))


def task_of(batch: Batch) -> Task | None:
    """The task that is set, or else the one that rows of ids in a data set are for."""
    return batch.case.task or likely_task(batch) or ("train" if any(row.turns for row in batch.rows) else None)


def as_read_by(checkpoint: Checkpoint, data: Data) -> Data:
    return data.with_media() if checkpoint.takes_pictures else data


def alone(batch: Batch, place: int, total: int) -> Batch:
    """The batch that one of its `total` rows would have made. A preference has a row in each half."""
    if total == 1:
        return batch
    samples = range(place, len(batch.rows), total)
    per_sample = len(batch.sources) // len(batch.rows)
    sources, rows = [], []
    for number, sample in enumerate(samples):
        shift, row = (sample - number) * per_sample, batch.rows[sample]
        sources += [each.changed(sample=number) for each in batch.sources[sample * per_sample :][:per_sample]]
        rows.append(row.changed(sample=number, runs=tuple(run._replace(source=run.source - shift) for run in row.runs)))
    inputs = {key: values[place::total] for key in _PER_ROW if (values := getattr(batch.case, key))}
    made = replace(batch, case=batch.case.model_copy(update=inputs), sources=tuple(sources), rows=tuple(rows), names=())
    return made.as_pairs() if batch.pairs else made


def _lists_of_parts(chat: DataRow) -> list[list[Any]]:
    contents = (message.get("content") for side in chat.inputs for message in side["messages"])
    return [content for content in contents if isinstance(content, list)]


def _whole_text(row: DataRow) -> str:
    first = row.inputs[0]
    return first if isinstance(first, str) else str(first["prompt"] + first["completion"])


def _what_is_shared(row: DataRow) -> str:
    """A case has one set of tools and variables, and the same fields in each row. An empty list of tags is none."""
    first = row.inputs[0]
    if not isinstance(first, dict) or "completion" in first:
        return ""
    if "variables" in first:
        return json.dumps([first["tools"], first["variables"]], default=str)
    return str([key for key in first if first[key] not in (None, [])])


def with_row_names(batch: Batch, rows: Sequence[DataRow]) -> Batch:
    sides = (" (chosen)", " (rejected)") if batch.pairs else ("",)
    return batch.named(f"row {row.number:,}{side}" for side in sides for row in rows)
