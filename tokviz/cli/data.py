"""The flags and the files of every command that reads a data set."""

import inspect
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tokviz.case import settings_only
from tokviz.case.pasted import read_value
from tokviz.checkpoints import Policy
from tokviz.cli.inputs import read_file
from tokviz.cli.output import PatternOption
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.wording import quote

# The readers are imported where they are used, since `--help` need not wait for NumPy.
if TYPE_CHECKING:
    from tokviz.dataset.readers.data import Data
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.readers.table import ReadOptions

MOST = 10**9
Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders or globs; - reads standard input.")]
_SHAPES = "plain, ids, preference, messages, sharegpt, prompt-completion, alpaca, squad or words"


@dataclass(frozen=True)
class Reading:
    """How files become rows."""

    shape: Annotated[str | None, Option(help=f"How to read the rows: {_SHAPES}; recognised if not given.")] = None
    column: Annotated[str | None, Option(help="The column of texts or of chats; suggested if not given.")] = None
    pair: Annotated[str | None, Option(help="The column with the second text of each pair.")] = None
    completion: Annotated[str | None, Option(help="The column with the answers; each row becomes a chat.")] = None
    encoding: Annotated[str | None, Option(help="Such as utf-8, cp1252 or gbk; detected if not given.")] = None
    separator: Annotated[str | None, Option(help="One character, or tab; detected if not given.")] = None
    header_line: Annotated[int | None, Option(min=0, max=MOST, help="The line with the names; 0 for none.")] = None
    sheet: Annotated[str | None, Option(help="The one sheet of a workbook to read.")] = None

    def options(self) -> "ReadOptions":
        from tokviz.dataset.readers.delimited import SEPARATORS
        from tokviz.dataset.readers.table import ReadOptions

        by_name = {"\\t": "\t", **{name: sign for sign, name in SEPARATORS.items()}}
        separator = self.separator and by_name.get(self.separator.lower(), self.separator)
        shape = self.shape and self.shape.lower()
        return ReadOptions(
            self.column, self.pair, self.completion, self.encoding, separator, self.header_line, self.sheet, shape
        )

    def open(self, files: "Sequence[DataFile]", progress: Progress) -> "Data":
        from tokviz.dataset.readers.data import open_data

        data = open_data(files, self.options(), progress)
        for name in ("encoding", "separator", "header_line", "sheet"):
            if getattr(self, name) is not None and all(getattr(part.table, name) is None for part in data.parts):
                say_unused(name, f"the data is {data.table.file.format}")
        return data


@dataclass(frozen=True)
class Tokenizing:
    """How the tokenizer is loaded, and what a trainer does with the rows. Each is a key of a case."""

    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None
    model: Annotated[str | None, Option(help="Another checkpoint whose config the findings use.")] = None
    follow_file: Annotated[bool | None, Option(help="Tokenize exactly as tokenizer.json says.")] = None
    pattern: PatternOption = None
    pad_fix: Annotated[str | None, Option(help="How it got its PAD: eos-as-pad, add-pad or register-pad.")] = None
    pad_token: Annotated[str | None, Option(help="The token for add-pad or register-pad.")] = None
    chat_template: Annotated[Path | None, Option(help="A file with the Jinja template that the trainer uses.")] = None
    processor_kwargs: Annotated[str | None, Option(help="The processor's settings for pictures, as JSON.")] = None
    task: Annotated[str | None, Option(help="What it is for: inspect, classify, generate or train.")] = None
    append_eos: Annotated[bool | None, Option(help="Whether the trainer ends each text in EOS.")] = None
    label_rule: Annotated[str | None, Option(help="How the trainer labels texts: pad-id, mask or answer.")] = None
    max_new_tokens: Annotated[int | None, Option(help="For generate: the room that the reply needs.")] = None

    def settings(self, checkpoint: str) -> dict[str, Any]:
        """The keys that are set, as a case spells their values."""
        template = read_file(self.chat_template)[0] if self.chat_template else None
        keys = {"checkpoint": checkpoint, **asdict(self), "chat_template": template}
        if self.processor_kwargs is not None:
            keys["processor_kwargs"] = read_value(self.processor_kwargs, "--processor-kwargs")
        case = settings_only(keys)
        return {key: getattr(case, key) or value for key, value in keys.items() if value is not None}

    def say_unused(self, kind: str) -> None:
        """Name the flags that do nothing to rows of this kind."""
        unused = {"ids": ("append_eos", "label_rule"), "chats": ()}.get(kind, ("chat_template", "processor_kwargs"))
        for name in unused:
            if getattr(self, name) is not None:
                say_unused(name, "the rows are token ids already" if kind == "ids" else "the rows are no chats")


def say_unused(name: str, why: str) -> None:
    print(f"--{name.replace('_', '-')} has no effect, because {why}.", file=sys.stderr)


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each field of its parameters that are dataclasses, which Typer does not know."""
    given = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in given.items() if is_dataclass(each.annotation)}
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [flag for name, each in given.items() for flag in (flags[name].values() if name in flags else [each])]

    @wraps(command)
    def run(**values: Any) -> None:
        grouped = {name: group(**{flag: values.pop(flag) for flag in flags[name]}) for name, group in groups.items()}
        command(**values, **grouped)

    vars(run)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


@contextmanager
def data_files(paths: Sequence[str]) -> "Iterator[list[DataFile]]":
    """Data is read twice, so what comes through a pipe is kept in a temporary file."""
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.readers.folders import find_files

    pipes = {path: "standard input" if path == "-" else path for path in paths if _is_pipe(path)}
    with TemporaryDirectory(prefix="tokviz-") if pipes else nullcontext("") as folder:
        files: list[DataFile] = []
        for number, path in enumerate(dict.fromkeys(paths)):
            if path in pipes:
                copy = _spooled(path, pipes[path], Path(folder, str(number)))
                files.append(DataFile(pipes[path], copy, is_piped=True))
            else:
                files += find_files(path, Policy())
        yield files


def is_one_file(path: str) -> bool:
    """Whether it is neither a folder nor a glob."""
    return _is_pipe(path) or os.path.isfile(path)  # noqa: PTH113 (A Path raises on a long name.)


def _is_pipe(path: str) -> bool:
    """Standard input, or what a shell's `<(...)` names."""
    return path == "-" or (os.path.exists(path) and (Path(path).is_fifo() or path == "/dev/stdin"))  # noqa: PTH110


def _spooled(path: str, name: str, copy: Path) -> Path:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
    except OSError as error:
        raise TokvizError(
            f"{quote(name)} cannot be kept in a temporary file ({error.strerror}): give a file's path instead."
        ) from None
    return copy
