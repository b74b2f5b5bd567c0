"""The public functions. Their results draw themselves."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from tokviz.case import Case, Task, limits, settings_only
from tokviz.case.inputs import strings
from tokviz.case.keywords import AuditKeys, EncodeKeys
from tokviz.case.pasted import plain_batch, read_batch
from tokviz.checkpoints import Checkpoint, Policy, Reference, adopt, load
from tokviz.checkpoints.loading.objects import padding_and_truncation
from tokviz.checks.inspection import Inspection, load_and_inspect
from tokviz.compare.diff import Diff, load_compared
from tokviz.compare.diff import diff as compare_two
from tokviz.errors import TokvizError
from tokviz.findings.finding import SEVERITIES, Finding, Severity
from tokviz.report import Report, load_and_report, report
from tokviz.wording import quote

if TYPE_CHECKING:
    from tokviz.dataset.checking.report import SetReport


class Result:
    """A report that draws itself in a notebook, and prints as it does in the terminal."""

    def __init__(self, report: "Report | Inspection | SetReport | Diff") -> None:
        self._report = report

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The gravest first."""
        return self._report.findings

    def raise_for(self, severity: Severity = "error") -> None:
        """Raise `TokvizError` if there is a finding of this severity or a graver one."""
        if severity not in SEVERITIES:
            raise TokvizError(f'There is no severity {quote(str(severity))}: give "error", "warning" or "note".')
        if found := [each for each in self.findings if each.severity in SEVERITIES[: SEVERITIES.index(severity) + 1]]:
            raise TokvizError(" ".join(f"[{each.severity} {each.code}] {each.message}" for each in found))

    def open(self) -> str:
        """Show the case, or a set's worst rows, in the explorer until Python exits. It gives the address."""
        from tokviz.opening import open_in_explorer

        if isinstance(self._report, Inspection | Diff):
            raise TokvizError("This result has no rows to open: run “tokviz serve” and go to Checkpoint or Compare.")
        return open_in_explorer(self._report if isinstance(self._report, Report) else self._report.worst)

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

    `checkpoint` is a Hub name, a folder, a tokenizer's file, one of tiktoken's names such as "gpt-4o",
    "demo:wordpiece", "demo:bpe", or a tokenizer, which is left unchanged.
    It may also be a whole `Case`, whose keys the other arguments then override.
    `texts` is a string or several. `keys` are those of a case, such as `padding=True` or `max_length=8`;
    `chats=` or `words=` take the place of `texts`.
    Raises `TokvizError` for input that cannot be run; what is wrong with a batch comes as a finding.
    """
    given = {**keys, **({} if texts is None else {"texts": texts.tolist() if hasattr(texts, "tolist") else texts})}
    if isinstance(checkpoint, Case):  # `apply` makes the checks across keys that `Case(...)` leaves out.
        return Result(load_and_report(checkpoint.apply(given), Policy()))
    return _run(checkpoint, given)


def audit(
    batch: Any, tokenizer: Any = None, *, task: Task | None = None, limit: int | None = None, **keys: Unpack[AuditKeys]
) -> Result:
    """Say what is wrong with a batch from your own pipeline, or with all of your training data.

    `batch` is one batch (tensors, arrays, lists, or the text that Python printed for it), a trainer, a DataLoader,
    a data set, or any iterable of rows or of batches. `tokenizer` is the one that made it, or its name; a trainer
    brings its own. Nothing is changed.
    `task` is "inspect", "classify", "generate" or "train". For anything but one batch, it is inferred.
    `limit` is the most rows to read. Data that has no length is read up to 100,000.
    """
    if isinstance(tokenizer, Mapping | list):
        raise TokvizError("The arguments are swapped: call audit(batch, tokenizer).")
    if not _is_one_batch(batch):
        return Result(_audit_set(batch, tokenizer, {**keys, "task": task}, limit))
    fields = read_batch(batch) if isinstance(batch, str) else plain_batch(batch)
    return _run(tokenizer, {**keys, "batch": fields, "task": task})


def _is_one_batch(given: Any) -> bool:
    if isinstance(given, Mapping):
        return not any(hasattr(split, "features") for split in given.values())
    if not isinstance(given, list | tuple):
        is_data = hasattr(given, "__iter__") or hasattr(given, "__getitem__") or hasattr(given, "train_dataset")
        return isinstance(given, str | bytes) or hasattr(given, "tolist") or not is_data
    if not given or isinstance(given[0], int | float | str):
        return True
    first = plain_batch(given[0])
    has_text = isinstance(given[0], Mapping) and any(strings(given[0]))
    ids = first.get("input_ids", first.get("chosen_ids", None if has_text else first.get("labels")))
    if not isinstance(ids, list) or not isinstance(given[0], Mapping):
        return not isinstance(given[0], Mapping) and len(given) <= limits.INPUTS
    return len(given) == 1 or (len(given) <= limits.INPUTS and not any(isinstance(each, list) for each in ids))


def _audit_set(data: Any, tokenizer: Any, keys: dict[str, Any], limit: int | None) -> "SetReport":
    from tokviz.dataset.live.auditing import audit_source
    from tokviz.dataset.live.sources import source_of
    from tokviz.dataset.live.untouched import leaving_no_trace

    if limit is not None and (type(limit) is not int or limit < 1):
        raise TokvizError(f"limit is {quote(str(limit))}: it must be a number of rows from 1.")
    source = source_of(data)
    tokenizer = source.tokenizer if tokenizer is None else tokenizer
    case = settings_only({**keys, "checkpoint": _name_of(tokenizer)})
    with leaving_no_trace(tokenizer):
        checkpoint = _checkpoint(tokenizer, Reference.of(case), source.model)
        return audit_source(source, checkpoint, {**dict(case), **keys, "texts": None}, limit)


def check(
    checkpoint: str | os.PathLike[str],
    *,
    revision: str | None = None,
    model: str | None = None,
    pattern: str | None = None,
) -> Result:
    """Check that a checkpoint's tokenizer loads as its files say, and fits its own model or `model`."""
    if not isinstance(checkpoint, str | os.PathLike):
        raise TokvizError(f"check reads files: pass a checkpoint's name or folder, not a {type(checkpoint).__name__}.")
    return Result(load_and_inspect(Reference(os.fspath(checkpoint), revision, model, pattern=pattern), Policy()))


def diff(
    a: Any, b: Any, texts: Iterable[str] | None = None, *, pattern: str | None = None, follow_file: bool = False
) -> Result:
    """Say whether two tokenizers give the same ids. `to_dict()` has `same` and `differences`.

    Each is anything that `encode` takes. `texts` are compared as well as the built-in hard ones.
    `pattern` is for a `.tiktoken` file, and `follow_file` for a side that has a `tokenizer.json`.
    """
    listed = [texts] if isinstance(texts, str) else None if texts is None else list(texts)
    if listed is not None and not all(isinstance(text, str) for text in listed):
        raise TokvizError("texts holds something that is no string: give a list of strings.")
    one, other = (
        load_compared(os.fspath(each), pattern, follow_file)
        if isinstance(each, str | os.PathLike)
        else adopt(each, Reference(_name_of(each)))
        for each in (a, b)
    )
    return Result(compare_two(one, other, listed))


def load_tokenizer(checkpoint: Any, *, revision: str | None = None, pattern: str | None = None) -> Any:
    """A transformers tokenizer of your own for anything that `encode` takes.

    Its ids come from the format's own library, such as tiktoken or llama.cpp. It pads, cuts and gives offsets too.
    """
    return _checkpoint(checkpoint, Reference(_name_of(checkpoint), revision, pattern=pattern)).copy_tokenizer()


def _checkpoint(given: Any, reference: Reference, model: Any = None) -> Checkpoint:
    return load(reference) if isinstance(given, str | os.PathLike) else adopt(given, reference, model)


def _name_of(checkpoint: Any) -> str:
    if checkpoint is None:
        raise TokvizError("There is no tokenizer: pass it, or its name, as the second argument.")
    if isinstance(checkpoint, str | os.PathLike):
        return str(os.fspath(checkpoint))
    return str(getattr(checkpoint, "name_or_path", "") or getattr(checkpoint, "name", "") or "your tokenizer")


def _run(checkpoint: Any, keys: dict[str, Any]) -> Result:
    built_in = {} if "batch" in keys else padding_and_truncation(checkpoint)
    case = Case.from_dict({**built_in, **keys, "checkpoint": _name_of(checkpoint)})
    if isinstance(checkpoint, str | os.PathLike):
        return Result(load_and_report(case, Policy()))
    return Result(report(case, adopt(checkpoint, Reference.of(case))))
