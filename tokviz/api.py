"""The public functions. Their results draw themselves."""

import os
import re
import sys
from collections.abc import ItemsView, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from tokviz.case import Case, Task, limits, settings_only
from tokviz.case.inputs import strings
from tokviz.case.keywords import AuditKeys, EncodeKeys
from tokviz.case.pasted import plain_batch, read_batch
from tokviz.case.pictures import with_sizes
from tokviz.case.trainers import with_completions_joined
from tokviz.checkpoints import Checkpoint, Policy, Reference, adopt, load
from tokviz.checkpoints.facts.model import ModelFacts, describe_live_model
from tokviz.checkpoints.loading.objects import padding_and_truncation, tokenizer_in
from tokviz.checks.inspection import Inspection, load_and_inspect
from tokviz.compare.diff import Diff, load_compared
from tokviz.compare.diff import diff as compare_two
from tokviz.errors import TokvizError
from tokviz.findings.finding import SEVERITIES, Finding, Severity
from tokviz.report import Report, load_and_report, report
from tokviz.tracebacks.reading import refuse_traceback
from tokviz.wording import quote

if TYPE_CHECKING:
    from tokviz.dataset.checking.report import SetReport
    from tokviz.runs.report import RunReport

_FILE_NAME = re.compile(r"[^\n\[({]+\.[A-Za-z]{2,8}")


class Result:
    """A report that draws itself in a notebook, and prints as it does in the terminal."""

    def __init__(self, report: "Report | Inspection | SetReport | RunReport | Diff") -> None:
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
        """Show the case, a set's worst rows or a run's batches in the explorer until Python exits; give the address."""
        from tokviz.opening import open_in_explorer

        if isinstance(self._report, Inspection | Diff):
            raise TokvizError("This result has no rows to open: run “tokviz serve” and go to Checkpoint or Compare.")
        return open_in_explorer(self._report)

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
    `chats=` or `words=` take the place of `texts`. `model=` may be a model or a config, as it is now.
    A picture in a chat may be a PIL image, an array, a path or base64. Only its size is kept.
    Raises `TokvizError` for input that cannot be run; what is wrong with a batch comes as a finding.
    """
    given = {**keys, **({} if texts is None else {"texts": texts.tolist() if hasattr(texts, "tolist") else texts})}
    return _run(checkpoint, given | ({"chats": with_sizes(given["chats"], Path())} if "chats" in given else {}))


def audit(
    batch: Any, tokenizer: Any = None, *, task: Task | None = None, limit: int | None = None, **keys: Unpack[AuditKeys]
) -> Result:
    """Say what is wrong with a batch from your own pipeline, or with all of your training data.

    `batch` is one batch (tensors, arrays, lists, or the text that Python printed for it), a trainer, a DataLoader,
    a data set, a file's path, or any iterable of texts, rows or batches. `tokenizer` is the one that made it, or its
    name; a trainer brings its own, and its model. `model=` may be a model or a config. Nothing is changed.
    A traceback raises a `TokvizError` that names its likely cause.
    `task` is "inspect", "classify", "generate" or "train". For anything but one batch, it is inferred.
    `limit` is the most rows to read. Data that has no length is read up to 100,000.
    """
    if isinstance(tokenizer, Mapping | list):
        raise TokvizError("The arguments are swapped: call audit(batch, tokenizer).")
    settings: dict[str, Any] = {**keys, "task": task}
    if limit is not None and (type(limit) is not int or limit < 1):
        raise TokvizError(f"limit is {quote(str(limit))}: it must be a number of rows from 1.")
    batch = dict(batch) if isinstance(batch, ItemsView) else batch
    if isinstance(batch, str):
        refuse_traceback(batch)
    if _is_path(batch):
        path = os.fspath(batch)
        if tokenizer is None and (recorded := _recording_in(Path(path))):
            return Result(recorded)
        _refuse_log(Path(path))
        return _audit_path(Path(path), tokenizer, settings, limit)
    if not _is_one_batch(batch):
        return Result(_audit_set(batch, tokenizer, settings, limit))
    fields = read_batch(batch) if isinstance(batch, str) else plain_batch(batch)
    return _run(tokenizer, {**settings, "batch": with_completions_joined(fields)})


def _is_path(given: Any) -> bool:
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    return bool(_FILE_NAME.fullmatch(given)) or os.path.exists(given)  # noqa: PTH110 (A Path raises on a long text.)


def _recording_in(file: Path) -> "RunReport | None":
    from tokviz.dataset.readers.files import DataFile
    from tokviz.runs.recording import is_recording
    from tokviz.runs.saved import judge_saved

    is_one = file.is_file() and is_recording(DataFile(file.name, file).start)
    return judge_saved(file.read_bytes(), file.name) if is_one else None


def _refuse_log(file: Path) -> None:
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.readers.one_batch import refuse_log

    if file.is_file():
        refuse_log(DataFile(file.name, file), "To check its lines as texts all the same, pass them as a list.")


def _audit_path(file: Path, tokenizer: Any, settings: dict[str, Any], limit: int | None) -> Result:
    from tokviz.dataset.checking.checker import task_of
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.readers.one_batch import batch_in

    may_be_batch = file.suffix.lower() in (".json", ".txt") and file.is_file()
    if not (found := may_be_batch and batch_in(DataFile(file.name, file), settings.get("max_length"))):
        return Result(_audit_set(file, tokenizer, settings, limit))
    keys = {**settings, "batch": found.fields}
    result = _run(tokenizer, keys)
    drawn = result._report.batch if found.has_examples and isinstance(result._report, Report) else None
    return _run(tokenizer, keys | {"task": task_of(drawn)}) if drawn else result


def _is_one_batch(given: Any) -> bool:
    if isinstance(given, Mapping):
        return not any(hasattr(split, "features") for split in given.values())
    if hasattr(given, "tolist"):
        return not _holds_texts(given.tolist())
    if not isinstance(given, list | tuple):
        is_data = hasattr(given, "__iter__") or hasattr(given, "__getitem__") or hasattr(given, "train_dataset")
        return isinstance(given, str | bytes) or not is_data
    if not given or not isinstance(given[0], Mapping):
        return not _holds_texts(given) and (len(given) <= limits.INPUTS or isinstance(given[0], int | float))
    first = plain_batch(given[0])
    names = ("input_ids", "chosen_ids", "completion_ids", *(() if any(strings(given[0])) else ("labels",)))
    ids = next((first[name] for name in names if name in first), None)
    if not isinstance(ids, list):
        return False
    return len(given) == 1 or (len(given) <= limits.INPUTS and not any(isinstance(each, list) for each in ids))


def _holds_texts(items: Any) -> bool:
    """Texts or chats. Ids may come as strings too."""
    head = items[: limits.INPUTS] if isinstance(items, list | tuple) else []
    is_chat = bool(head) and isinstance(head[0], list) and any(isinstance(each, Mapping) for each in head[0])
    return is_chat or any(isinstance(each, str) and not each.lstrip("-").isdecimal() for each in head)


def _audit_set(data: Any, tokenizer: Any, keys: dict[str, Any], limit: int | None) -> "SetReport":
    from tokviz.dataset.live.auditing import audit_files, audit_source, audit_trainer
    from tokviz.dataset.live.sources import source_of
    from tokviz.dataset.live.trainers import is_trainer, tokenizer_of
    from tokviz.dataset.live.untouched import leaving_no_trace

    keys, model = _apart_from_the_model(keys)
    brought = tokenizer_of(data) if is_trainer(data) else None
    tokenizer = brought if tokenizer is None else tokenizer
    if is_trainer(data) and not (model or keys.get("model")):
        model = describe_live_model(data.model)
    case = settings_only({**keys, "checkpoint": _name_of(tokenizer)})
    settings = {**dict(case), **keys, "texts": None}
    with leaving_no_trace(tokenizer, brought):
        checkpoint = _checkpoint(tokenizer, Reference.of(case), model)
        if isinstance(data, Path):
            return audit_files(data, checkpoint, settings, limit)
        if is_trainer(data):
            return audit_trainer(data, checkpoint, tokenizer, settings, limit)
        return audit_source(source_of(data), checkpoint, tokenizer, settings, limit)


class Watch:
    """What `watch` gives."""

    def __init__(self, batches: int) -> None:
        self._batches = batches
        self._result: Result | None = None

    def __enter__(self) -> "Watch":
        from tokviz.runs.watching import Watching

        caller = sys._getframe(1)
        self._result = None
        self._watching = Watching(self._batches, [*caller.f_globals.values(), *caller.f_locals.values()])
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._recording = self._watching.end(error)
        del self._watching

    @property
    def result(self) -> Result:
        """It is there once the block has ended, also if that raised."""
        from tokviz.runs.report import RunReport

        if hasattr(self, "_watching") or not hasattr(self, "_recording"):
            raise TokvizError("The block has not ended: read the result after it.")
        self._result = self._result or Result(RunReport.of(self._recording, may_load=True))
        return self._result


def watch(batches: int = 50) -> Watch:
    """`with tokviz.watch() as run:` records what the block gives to its models, and `run.result` judges that.

    It takes the first `batches` calls of each kind to each model, and any call that raises.
    """
    if type(batches) is not int or batches < 1:
        raise TokvizError(f"batches is {quote(str(batches))}: it must be a number from 1.")
    return Watch(batches)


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


def _checkpoint(given: Any, reference: Reference, model: ModelFacts | None = None) -> Checkpoint:
    checkpoint = load(reference) if isinstance(given, str | os.PathLike) else adopt(given, reference)
    return replace(checkpoint, model=model) if model else checkpoint


def _name_of(checkpoint: Any) -> str:
    if checkpoint is None:
        raise TokvizError("There is no tokenizer: pass it, or its name, as the second argument.")
    if isinstance(checkpoint, str | os.PathLike):
        return str(os.fspath(checkpoint))
    checkpoint = tokenizer_in(checkpoint)
    return str(getattr(checkpoint, "name_or_path", "") or getattr(checkpoint, "name", "") or "your tokenizer")


def _apart_from_the_model(keys: dict[str, Any]) -> tuple[dict[str, Any], ModelFacts | None]:
    """A case can name a model, but cannot hold one."""
    model = keys.get("model")
    if model is None or isinstance(model, str | os.PathLike):
        return keys | ({"model": os.fspath(model)} if model else {}), None
    if (facts := describe_live_model(model)) is None:
        raise TokvizError(f"model is a {type(model).__name__}: pass a transformers model, its config, or its name.")
    return {key: value for key, value in keys.items() if key != "model"}, facts


def _run(checkpoint: Any, keys: dict[str, Any]) -> Result:
    keys, model = _apart_from_the_model(keys)
    if isinstance(checkpoint, Case):  # `apply` makes the checks across keys that `Case(...)` leaves out.
        case, checkpoint = checkpoint.apply(keys), checkpoint.checkpoint
    else:
        built_in = {} if "batch" in keys else padding_and_truncation(checkpoint)
        case = Case.from_dict({**built_in, **keys, "checkpoint": _name_of(checkpoint)})
    if isinstance(checkpoint, str | os.PathLike) and model is None:
        return Result(load_and_report(case, Policy()))
    return Result(report(case, _checkpoint(checkpoint, Reference.of(case), model)))
