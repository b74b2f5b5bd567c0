"""The public functions. Their results draw themselves."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

from tokviz.case import Case, Task
from tokviz.case.keywords import AuditKeys, EncodeKeys
from tokviz.case.pasted import plain_batch, read_batch
from tokviz.checkpoints import Policy, Reference, adopt
from tokviz.checks.inspection import Inspection, load_and_inspect
from tokviz.errors import TokvizError
from tokviz.report import Report, load_and_report, report


class Result:
    """A report that draws itself in a notebook, and prints as it does in the terminal."""

    def __init__(self, report: Report | Inspection) -> None:
        self._report = report

    def to_dict(self) -> dict[str, Any]:
        """The JSON that the command of the same name prints with `--json`."""
        return self._report.to_dict()

    def to_html(self) -> str:
        """Every view in one HTML page that needs no server."""
        from tokviz.views.exports.html import html_page

        return html_page(self._report)

    def _repr_html_(self) -> str:
        from tokviz.views.exports.html import notebook_frame

        return notebook_frame(self._report)

    def __repr__(self) -> str:
        from tokviz.views.terminal.report import plain_text

        return plain_text(self._report)


def encode(checkpoint: Any, texts: Any = None, **keys: Unpack[EncodeKeys]) -> Result:
    """Show what a model receives for `texts`.

    `checkpoint` is a Hub name, a folder, "demo:wordpiece", "demo:bpe", or a tokenizer, which is left unchanged.
    It may also be a whole `Case`, whose keys the other arguments then override.
    `texts` is a string or several. `keys` are those of a case, such as `padding=True` or `max_length=8`;
    `chats=` or `words=` take the place of `texts`.
    Raises `TokvizError` for input that cannot be run; what is wrong with a batch comes as a finding.
    """
    given = {**keys, **({} if texts is None else {"texts": texts.tolist() if hasattr(texts, "tolist") else texts})}
    if isinstance(checkpoint, Case):  # `apply` makes the checks across keys that `Case(...)` leaves out.
        return Result(load_and_report(checkpoint.apply(given), Policy()))
    return _run(checkpoint, given)


def audit(batch: Any, tokenizer: Any, *, task: Task | None = None, **keys: Unpack[AuditKeys]) -> Result:
    """Decode a batch from your own pipeline, and say what is wrong with it.

    `batch` is what a collator or a DataLoader gives (tensors, arrays or lists), the ids alone, or the text that
    Python printed for one. `tokenizer` is the one that made it, or its name. Neither is changed.
    `task` is "inspect", "classify", "generate" or "train".
    """
    if isinstance(tokenizer, Mapping | list):
        raise TokvizError("The arguments are swapped: call audit(batch, tokenizer).")
    fields = read_batch(batch) if isinstance(batch, str) else plain_batch(batch)
    return _run(tokenizer, {**keys, "batch": fields, "task": task})


def check(checkpoint: str | os.PathLike[str], *, revision: str | None = None, model: str | None = None) -> Result:
    """Check that a checkpoint's tokenizer loads as its files say, and fits its own model or `model`."""
    if not isinstance(checkpoint, str | os.PathLike):
        raise TokvizError(f"check reads files: pass a checkpoint's name or folder, not a {type(checkpoint).__name__}.")
    return Result(load_and_inspect(Reference(os.fspath(checkpoint), revision, model), Policy()))


def _run(checkpoint: Any, keys: dict[str, Any]) -> Result:
    if isinstance(checkpoint, str | os.PathLike):
        return Result(load_and_report(Case.from_dict({**keys, "checkpoint": os.fspath(checkpoint)}), Policy()))
    name = str(getattr(checkpoint, "name_or_path", "") or "your tokenizer")
    case = Case.from_dict({**keys, "checkpoint": name})
    return Result(report(case, adopt(checkpoint, Reference.of(case))))
