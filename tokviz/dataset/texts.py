"""The plain texts of a data set, for work that holds several tokenizers against them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tokviz.case.inputs import strings
from tokviz.dataset.checking.doubts import reading_doubts
from tokviz.dataset.lengths.survey import no_rows
from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.picking import find_column
from tokviz.dataset.readers.rows import Skipped
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.wording import count, quote

_LANGUAGE_COLUMNS = ("language", "lang", "locale")


@dataclass
class Texts:
    data: Data
    # The column that the rows are grouped by.
    by: str | None = None
    _skipped: Skipped = field(default_factory=Skipped)

    def chunks(self, progress: Progress = lambda *_: None) -> Iterator[list[tuple[str, list[str]]]]:
        """Each row's group and its texts. Of a chat those are the contents, without any template."""
        if self.data.columns.kind == "ids":
            raise TokvizError("The data holds ids, which belong to one tokenizer: give a file of texts.")
        self._skipped, rows = Skipped(), 0
        for chunk in self.data.chunks(self._skipped, progress, self.by):
            progress(f"{rows:,} rows", None)
            rows += len(chunk)
            yield [(_label(row.group), [text for given in row.inputs for text in self._of(given)]) for row in chunk]
        if not rows:
            raise no_rows(self.data, self._skipped)

    def _of(self, given: Any) -> list[str]:
        kind = self.data.columns.kind
        if kind == "chats":
            contents = (message.get("content") for message in given["messages"])
            parts = (part for each in contents for part in (each if isinstance(each, list) else [each]))
            return strings([part.get("text") if isinstance(part, dict) else part for part in parts])
        if kind == "completions":
            return [given["prompt"] + given["completion"]]
        return [" ".join(given["tokens"])] if kind == "words" else [given]

    @property
    def notes(self) -> list[str]:
        """What was read, and what was not. It is whole once the chunks have been gone through."""
        notes = [f"The texts are those of {', '.join(map(quote, self.data.columns.names))}."]
        if self.data.columns.kind == "chats":
            notes.append("Only the messages' contents count, and no tool call or template.")
        notes += [each.message for each in reading_doubts(self.data)]
        if self._skipped.total:
            row, reason = self._skipped.first[0]
            place = f"{row.origin.unit} {row.line:,}"
            notes.append(f"{count(self._skipped.total, 'row')} could not be compared: {place} {reason.rstrip('.')}.")
        return notes


def grouping_column(census: Census, named: str | None) -> str | None:
    """The named column, or none for "". Where none is named, one that names the language."""
    if named is None:
        return next((name for name in census.columns if folded(name) in _LANGUAGE_COLUMNS), None)
    return find_column(census, named) if named else None


def _label(value: object) -> str:
    return "" if value is None else str(value).strip()
