"""A case: the checkpoint, the inputs and the settings of one tokenizer call."""

from __future__ import annotations

import difflib
import re
import reprlib
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StrictInt,
    StrictStr,
    ValidationError,
)

from tokviz.case.inputs import INPUT_KEYS, Mode, check_inputs, check_none_missing, check_strings, mode_of
from tokviz.case.labels import check_labels, located_answers
from tokviz.case.printed import PRINTED_LIST, read_items
from tokviz.errors import TokvizError
from tokviz.wording import quote

VERSION = 1


def _word(value: object) -> object:
    """A setting as people type it: "True", " Longest"."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return {"true": True, "false": False}.get(word, word)


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError
    return value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _nested(item_type: type | UnionType) -> BeforeValidator:
    """One input given without the list around it: a list of words, or a list of messages."""

    def nest(value: object) -> object:
        is_single = isinstance(value, list | tuple) and value and all(isinstance(item, item_type) for item in value)
        return [value] if is_single else value

    return BeforeValidator(nest)


def _numeral(value: object) -> object:
    """A tag that was typed as digits is that number."""
    return int(value) if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,15}\s*", value) else value


Word = BeforeValidator(_word)
Flag = Annotated[StrictBool, Word]
Side = Annotated[Literal["left", "right"], Word]
# The bound keeps every count exact in a browser.
Count = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_not_a_flag)]
Name = Annotated[StrictStr, Field(pattern=r"\S")]
Texts = Annotated[tuple[StrictStr, ...], BeforeValidator(_listed)]
Tag = Annotated[Annotated[StrictInt, Field(ge=-(10**15), le=10**15)] | Name, BeforeValidator(_numeral)]
Object = dict[str, JsonValue]
Task = Literal["inspect", "classify", "generate", "train"]
PadFix = Literal["eos-as-pad", "add-pad", "register-pad"]

_FLAG = "true or false"
_COUNT = "a whole number from 0 to 10^15"
_SIDE = '"left" or "right"'
_TEXTS = "a list of strings"


def _key(expected: str) -> Any:
    """An optional key, with the words that complete "It must be ..."."""
    return Field(default=None, description=expected)


class AddedToken(BaseModel):
    """The fields of the library's `AddedToken`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    content: Annotated[StrictStr, Field(min_length=1)]
    single_word: Flag | None = None
    lstrip: Flag | None = None
    rstrip: Flag | None = None
    normalized: Flag | None = None
    special: Flag | None = None


class Compared(BaseModel):
    """A further checkpoint for the Compare page."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    checkpoint: Name
    revision: Name | None = None
    follow_file: Flag | None = None
    pattern: Name | None = None


AddedTokens = Annotated[tuple[Annotated[StrictStr, Field(min_length=1)] | AddedToken, ...], BeforeValidator(_listed)]


class Case(BaseModel):
    """One tokenizer call as data. A key that is None is unset: it is left out of files, links and the call."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    checkpoint: Name = Field(description="a Hub name, a folder, demo:wordpiece or demo:bpe")
    revision: Name | None = _key("a branch, tag or commit")
    model: Name | None = _key("a Hub name or a folder")
    compare: Annotated[tuple[Compared, ...], Field(max_length=3)] | None = _key(
        "a list of up to three objects with checkpoint, and perhaps revision, follow_file and pattern"
    )
    follow_file: Flag | None = _key(_FLAG)
    add_prefix_space: Flag | None = _key(_FLAG)
    pattern: Name | None = _key("an encoding's name, such as cl100k_base, or a regular expression")

    texts: Texts | None = _key(_TEXTS)
    pairs: Texts | None = _key(_TEXTS)
    completions: Texts | None = _key(_TEXTS)
    answer_spans: tuple[tuple[Count, Count], ...] | None = _key(
        "a list with an answer for each pair: its text, or [start, end] in characters"
    )
    targets: Texts | None = _key(_TEXTS)
    max_target_length: Count | None = _key(_COUNT)
    words: Annotated[tuple[tuple[StrictStr, ...], ...], _nested(str)] | None = _key("a list of lists of strings")
    tags: Annotated[tuple[tuple[Tag, ...], ...], _nested(str | int)] | None = _key(
        "a list of lists, with a whole number or a name for each word"
    )
    chats: Annotated[tuple[tuple[Object, ...], ...], _nested(Mapping)] | None = _key(
        'a list of chats, each a list of {"role": ..., "content": ...}'
    )
    add_generation_prompt: Flag | None = _key(_FLAG)
    chat_template: StrictStr | None = _key("a Jinja template")
    tools: tuple[Object, ...] | None = _key("a list of JSON schemas")
    chat_template_kwargs: Object | None = _key('an object, such as {"enable_thinking": false}')
    processor_kwargs: Object | None = _key('an object, such as {"do_image_splitting": false}')
    batch: Object | None = _key("an object with input_ids")

    padding: Annotated[StrictBool | Literal["longest", "max_length", "do_not_pad"], Word] | None = _key(
        'true, false, "longest", "max_length" or "do_not_pad"'
    )
    truncation: (
        Annotated[StrictBool | Literal["longest_first", "only_first", "only_second", "do_not_truncate"], Word] | None
    ) = _key('true, false, "longest_first", "only_first", "only_second" or "do_not_truncate"')
    max_length: Count | None = _key(_COUNT)
    padding_side: Side | None = _key(_SIDE)
    truncation_side: Side | None = _key(_SIDE)
    pad_to_multiple_of: Count | None = _key(_COUNT)
    stride: Count | None = _key(_COUNT)
    return_overflowing_tokens: Flag | None = _key(_FLAG)
    add_special_tokens: Flag | None = _key(_FLAG)
    split_special_tokens: Flag | None = _key(_FLAG)
    return_token_type_ids: Flag | None = _key(_FLAG)
    return_attention_mask: Flag | None = _key(_FLAG)
    return_tensors: Annotated[Literal["pt", "np"], Word] | None = _key('"pt" or "np"')

    pad_fix: Annotated[PadFix, Word] | None = _key('"eos-as-pad", "add-pad" or "register-pad"')
    pad_token: Name | None = _key("a string that is not blank")
    added_tokens: AddedTokens | None = _key("a list of strings, or of objects with the fields of AddedToken")
    append_eos: Flag | None = _key(_FLAG)

    task: Annotated[Task, Word] | None = _key('"inspect", "classify", "generate" or "train"')
    max_new_tokens: Count | None = _key(_COUNT)
    label_rule: Annotated[Literal["pad-id", "mask", "answer"], Word] | None = _key('"pad-id", "mask" or "answer"')

    @classmethod
    def from_dict(cls, data: object) -> Case:
        """Validate the JSON form of a case. Raises `TokvizError` with a sentence that names the key at fault."""
        if not isinstance(data, Mapping):
            raise TokvizError('A case is a JSON object, such as {"checkpoint": "demo:bpe", "texts": ["Hello"]}.')
        keys = dict(data)
        _check_version(keys.pop("version", None))
        _check_keys(keys)
        keys = {key: value for key, value in keys.items() if value is not None}
        check_none_missing(keys)
        check_strings(keys)
        if "tags" in keys:
            keys["tags"] = _read_tags(keys["tags"])
        if "answer_spans" in keys:
            keys["answer_spans"] = located_answers(keys["answer_spans"], _listed(keys.get("pairs")))
        try:
            case = cls.model_validate(keys)
        except ValidationError as error:
            raise TokvizError(_explain(error, keys)) from None
        check_inputs(vars(case))
        check_labels(vars(case))
        return case

    @property
    def mode(self) -> Mode:
        """Which kind of input the case holds."""
        return mode_of(self.__dict__)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form: the format's version and the keys that are set."""
        return {"version": VERSION, **self.model_dump(mode="json", exclude_none=True)}

    def apply(self, set: Mapping[str, Any] | None = None, unset: Iterable[str] = ()) -> Case:
        """A new case with some keys set and others unset, as a fix describes it."""
        return Case.from_dict({**self.to_dict(), **dict.fromkeys(unset), **(set or {})})


def settings_only(keys: Mapping[str, Any]) -> Case:
    """The case of these keys with an empty text for its inputs, which may be missing or half typed."""
    return Case.from_dict({**keys, **dict.fromkeys(INPUT_KEYS), "texts": [""]})


def _read_tags(tags: object) -> object:
    """Tags whose lists may be printed ones, as they come out of a CSV file."""

    def read(value: object) -> object:
        return read_items(value, "tags") if isinstance(value, str) and PRINTED_LIST.fullmatch(value) else value

    return [read(each) for each in tags] if isinstance(tags, list | tuple) else read(tags)


def _check_version(version: object) -> None:
    if version is None or (version == VERSION and version is not True):
        return
    if type(version) is int and version > VERSION:
        raise TokvizError(f"This case has version {version}, and this tokviz reads version {VERSION}: upgrade tokviz.")
    raise TokvizError(f"version is {quote(str(version))}: it must be the number {VERSION}.")


def _check_keys(keys: Mapping[Any, Any]) -> None:
    for key in keys:
        if key not in Case.model_fields:
            close = difflib.get_close_matches(str(key).lower()[:100], Case.model_fields, n=1)
            remedy = f"did you mean {close[0]}?" if close else "remove it."
            raise TokvizError(f"A case has no key {quote(str(key))}: {remedy}")


def _explain(error: ValidationError, keys: Mapping[str, Any]) -> str:
    fault = error.errors()[0]
    key = str(fault["loc"][0])
    expected = Case.model_fields[key].description
    if key not in keys:
        return f"The case has no {key}: give {expected}."
    item = next((part for part in fault["loc"] if isinstance(part, int)), None)
    if item is not None:
        return f"Item {item + 1} of {key} holds {quote(reprlib.repr(fault['input']))}: {key} must be {expected}."
    value = keys[key]
    return f"{key} is {quote(value if isinstance(value, str) else reprlib.repr(value))}: it must be {expected}."
