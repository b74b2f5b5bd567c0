"""A recording: what the recorder wrote, as one file of plain data."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

from tokviz.checkpoints.facts.model import LiveModel
from tokviz.dataset.readers.files import RECORDING_START
from tokviz.errors import TokvizError, first_line
from tokviz.wording import harmless, quote

VERSION = 1
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]
Count = Annotated[int, Field(ge=0, le=10**15)]


class Error(BaseModel):
    type: str
    message: str

    def __str__(self) -> str:
        return harmless(f"{self.type}: {first_line(Exception(self.message))}" if self.message.strip() else self.type)


class Ending(Error):
    """The error that ended one of the processes."""

    # With those that led to it.
    told: str = ""
    where: str | None = None


class Call(BaseModel):
    # "cached" is a step that goes on from a key-value cache.
    kind: Literal["training", "evaluation", "generate", "cached", "tokenizer", "collator"]
    method: str
    where: str | None = None
    # Whether the user's own code made it, rather than a library.
    is_direct: bool = False
    # Among the calls of its kind to its model, from 1.
    number: Count = 0
    error: Error | None = None
    # Keys of the recording's tokenizers that may have made the batch, the likeliest first.
    tokenizers: list[str] = []
    # For a call to a model: its key, its tensors' values and shapes, and the names of those that hold floats.
    model: str | None = None
    fields: dict[str, Any] = {}
    shapes: dict[str, list[Count]] = {}
    floats: list[str] = []
    # Whether a gradient was taken of the result. It is watched only where a model in evaluation mode gets labels.
    has_backward: bool | None = None
    # Whether the tensors could not be read after the error, and the lengths at which its tokenizers had last cut.
    is_unread: bool = False
    cuts_at: list[int] = []
    # For a call to a tokenizer or a collator: its arguments. For one to a model: the type of ids that are no tensor.
    given: dict[str, Any] = {}
    # The process's working folder, in which a model's name may be a path.
    folder: str = Field("", exclude=True)


class Tokenizer(BaseModel):
    name: str
    settings: dict[str, Any]
    vocabulary: str
    # The files of the processor that it belongs to, if that takes pictures.
    processor: dict[Literal["processor_config.json", "preprocessor_config.json", "chat_template.json"], Any] = {}


class Recording(BaseModel):
    tokviz_recording: Literal[1] = 1
    # Whether the command failed, and whether it was stopped once enough was recorded.
    has_failed: bool = False
    was_stopped: bool = False
    calls: list[Call] = []
    endings: list[Ending] = []
    # Those of the recorder itself.
    faults: list[str] = []
    # The classes of compiled modules with a model inside, whose calls cannot be seen.
    unseen: list[str] = []
    models: dict[str, LiveModel] = {}
    tokenizers: dict[str, Tokenizer] = {}
    # The files of each tokenizer, each as "text" or as "base64".
    vocabularies: dict[str, dict[FileName, dict[Literal["text", "base64"], str]]] = {}
    # The key of the tokenizer that a checkpoint of that name comes with, where the rules need it.
    originals: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> "Recording":
        used = {key for call in self.calls for key in call.tokenizers} | set(self.originals.values())
        vocabularies = {each.vocabulary for each in self.tokenizers.values()}
        models = {call.model for call in self.calls if call.model is not None}
        if used - set(self.tokenizers) or vocabularies - set(self.vocabularies) or models - set(self.models):
            raise ValueError("it lacks a tokenizer or a model that a call refers to")
        return self

    def save(self, path: Path) -> None:
        """It holds the user's data, so only they may read the file."""
        with open(path, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(self.model_dump(), file, separators=(",", ":"), default=sorted)


def is_recording(start: bytes) -> bool:
    return bool(RECORDING_START.match(start))


def read_recording(data: bytes, name: str) -> Recording:
    try:
        whole = json.loads(data)
        if not (type(version := whole["tokviz_recording"]) is int and version > VERSION):
            return Recording.model_validate(whole)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged(name, error) from None
    raise TokvizError(f"{quote(name)} was recorded by a newer tokviz: upgrade this one to open it.")


def damaged(name: str, error: BaseException) -> TokvizError:
    cause = first_line(error)
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = f"{quote(place)}: {fault['msg']}" if place else fault["msg"].removeprefix("Value error, ")
    return TokvizError(f"{quote(name)} is no whole recording ({cause}): save it again with --save.")


def collect(folder: Path, has_failed: bool, was_stopped: bool = False) -> Recording:
    """What the processes of a run have written into the folder. Some may still be writing, so the calls come first."""

    def written(kind: str) -> Iterator[tuple[str, Any]]:
        for file in sorted(folder.glob(f"{kind}-*.json")):
            yield file.stem.removeprefix(f"{kind}-"), json.loads(file.read_bytes())

    whole: dict[str, Any] = {"has_failed": has_failed, "was_stopped": was_stopped}
    whole |= {f"{kind}s": [each for _, each in written(kind) if each] for kind in ("call", "ending", "fault")}
    whole |= {f"{kind}s": dict(written(kind)) for kind in ("model", "tokenizer")}
    whole["unseen"] = [name for _, name in written("unseen")]
    return Recording.model_validate(whole | {"vocabularies": dict(written("vocabulary"))})
