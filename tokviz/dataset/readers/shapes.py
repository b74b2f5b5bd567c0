"""The shape of a table's rows: which columns are read, and what a trainer would build from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from tokviz.case.pictures import MEDIA_COLUMNS
from tokviz.case.trainers import TRAINER_FIELDS
from tokviz.dataset import converters
from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import folded, has_usual_name
from tokviz.dataset.readers.picking import find_column, suggest_column
from tokviz.dataset.readers.table import ReadOptions
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

Kind = Literal["texts", "pairs", "chats", "completions", "words", "ids"]
Converter = Callable[[dict[str, Any]], list[dict[str, Any]]]


@dataclass(frozen=True)
class Shape:
    says: str
    # Each key with the names that its column goes by, between bars.
    needs: tuple[str, ...]
    takes: tuple[str, ...] = ()


_OF_A_CHAT = ("system", "tools|input.tools", "functions", "chat_template_kwargs")
_PROMPTS = ("prompt|question", "messages|conversations|conversation|input.messages", "instruction", "input", "history")
_BESIDE_IDS = (
    "labels|label",
    "attention_mask",
    "token_type_ids",
    "position_ids",
    "start_positions",
    "end_positions",
    *TRAINER_FIELDS,
)
# The first that fits is taken.
SHAPES = {
    "ids": Shape("token ids, as they are", ("input_ids|chosen_ids|chosen_input_ids|completion_ids",), _BESIDE_IDS),
    "preference": Shape(
        "preference pairs, each as long as its longer side",
        ("chosen|preferred_output|chosen_response", "rejected|non_preferred_output|rejected_response"),
        (*_PROMPTS, *_OF_A_CHAT),
    ),
    "prompt-completion": Shape("prompts with their completions", ("prompt", "completion"), _OF_A_CHAT),
    "messages": Shape("chats", ("messages|conversation|chat",), _OF_A_CHAT),
    "sharegpt": Shape("ShareGPT chats", ("conversations",), _OF_A_CHAT),
    "alpaca": Shape(
        "Alpaca rows, each as a chat", ("instruction", "output|response"), ("input|context", "history", *_OF_A_CHAT)
    ),
    "squad": Shape("questions with their contexts", ("question", "context", "answers|answers.text")),
    "words": Shape("sentences of words", ("tokens|words",), ("ner_tags|tags",)),
}
PLAIN = "plain"


@dataclass(frozen=True)
class Columns:
    shape: str
    kind: Kind
    # The columns that are read, each under the key that the converter knows it by.
    by_key: Mapping[str, str]
    convert: Converter | None = None
    # False for chats that are only prompts, which are not for training on.
    has_answers: bool = True
    # Whether the chats get the generation prompt, as in a trainer that generates their completions.
    are_prompts: bool = False
    # The keys of `CHANGES` that hold for every row.
    changes: tuple[str, ...] = ()
    # Whether the checkpoint takes pictures, so that the rows' own are put into their chats.
    places_media: bool = False
    # The columns without which a table has no rows of this shape.
    needed: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.by_key.values())

    @property
    def says(self) -> str:
        if self.convert is converters.from_prompt:
            return "texts, each as a chat"
        if self.shape in SHAPES:
            return SHAPES[self.shape].says + (", joined and ended with EOS" if self.kind == "completions" else "")
        return {"pairs": "pairs of texts", "chats": "prompts with their answers, each as a chat"}.get(
            self.kind, "texts"
        )


def choose_columns(census: Census, reading: ReadOptions) -> Columns:
    if reading.shape not in (None, PLAIN, *SHAPES):
        raise TokvizError(f"There is no shape {quote(reading.shape or '')}: pick from {listing([*SHAPES, PLAIN], 9)}.")
    if reading.shape in SHAPES:
        if found := _as_shape(census, reading.shape):
            return found
        needs = listing(each.split("|")[0] for each in SHAPES[reading.shape].needs)
        has = listing(map(quote, census.columns), 12)
        raise TokvizError(f"The shape {reading.shape} needs {needs}, and {census.name} has {has}: pick another.")
    shaped = (
        _as_shape(census, name) for name in SHAPES if reading.shape is None and not (reading.pair or reading.answer)
    )
    # A few odd rows do not set the shape for all the others.
    plain = (column.texts for name, column in census.columns.items() if has_usual_name([name]))
    fitting = [(found, _rows_with(census, found)) for found in filter(None, shaped)]
    most = max([0, *plain, *(rows for _, rows in fitting)])
    for found in (found for found, rows in fitting if 2 * rows >= most):
        # A column that is named is measured alone, unless it is all that the shape measures.
        is_whole = len(SHAPES[found.shape].needs) == 1 and folded(found.names[0]) == folded(reading.column or "")
        if is_whole or not reading.column:
            return found
    return _as_named(census, reading)


def with_media_columns(columns: Columns, census: Census, reading: ReadOptions) -> Columns:
    """For a checkpoint that takes pictures. Those need a chat to stand in, so texts beside them become one."""
    found = _found(census, tuple(MEDIA_COLUMNS)).items()
    media = {key: name for key, name in found if census.columns[name].filled and name not in columns.names}
    if media and columns.kind == "completions":
        convert = converters.from_chat_preference if "chosen" in columns.by_key else converters.from_chat_completion
        columns = replace(columns, kind="chats", convert=convert, changes=("texts as chats",))
    elif media and columns.kind == "texts" and not reading.column:
        by_key, are_prompts = {"prompt": columns.names[0]}, folded(columns.names[0]) == "prompt"
        columns = replace(columns, kind="chats", by_key=by_key, convert=converters.from_prompt, has_answers=False)
        columns = replace(columns, are_prompts=are_prompts, changes=("texts as chats",))
    return (
        replace(columns, by_key={**columns.by_key, **media}, places_media=True) if columns.kind == "chats" else columns
    )


def _rows_with(census: Census, columns: Columns) -> int:
    return min(census.columns[name].filled for name in _found(census, SHAPES[columns.shape].needs).values())


def _as_named(census: Census, reading: ReadOptions) -> Columns:
    second = [find_column(census, name) for name in (reading.pair, reading.answer) if name]
    first = find_column(census, reading.column) if reading.column else suggest_column(census, second)
    if reading.pair:
        found = Columns(PLAIN, "pairs", {"text": first, "pair": second[0]})
    elif reading.answer:
        found = Columns(PLAIN, "chats", {"prompt": first, "completion": second[0]}, converters.from_chat_completion)
    elif census.columns[first].holds_chats:
        found = _as_chats(census, "messages", first)
    else:
        found = Columns(PLAIN, "texts", {"text": first})
    return replace(found, needed=(first, *second))


def _as_chats(census: Census, shape: str, column: str) -> Columns:
    by_key = {"messages": column, **_found(census, _OF_A_CHAT)}
    are_prompts = folded(column) == "prompt"
    has_answers = census.columns[column].has_answers and not are_prompts
    return Columns(shape, "chats", by_key, converters.from_messages, has_answers, are_prompts)


def _as_preferences(census: Census, by_key: dict[str, str]) -> Columns:
    """TRL joins a prompt and its sides as texts. The trainers that read an instruction make a chat of it."""
    with_chats = {key for key, column in by_key.items() if census.columns[column].holds_chats}
    # OpenAI's "input" is no text, but the object that holds the messages.
    others = {"messages"} - with_chats | ({"input"} if by_key.get("messages") == "input.messages" else set())
    # Only an instruction has a history.
    others |= set() if "instruction" in by_key else {"history"}
    by_key = {key: column for key, column in by_key.items() if key not in others}
    if with_chats or ("instruction" in by_key and "prompt" not in by_key):
        return Columns("preference", "chats", by_key, converters.from_chat_preference)
    as_texts = {
        key: column
        for key, column in by_key.items()
        if key not in ("tools", "functions", "history", "chat_template_kwargs")
    }
    return Columns("preference", "completions", as_texts, converters.from_text_preference)


def _found(census: Census, wanted: tuple[str, ...]) -> dict[str, str]:
    # Of two columns whose names differ only in their spelling, the one in lower case is taken.
    columns = {folded(name): name for name in sorted(census.columns, key=lambda name: (name.islower(), name))}
    found = (
        (names.split("|")[0], columns.get(folded(name))) for names in wanted for name in reversed(names.split("|"))
    )
    return {key: column for key, column in found if column}


def _as_shape(census: Census, name: str) -> Columns | None:
    needed = _found(census, SHAPES[name].needs)
    if len(needed) < len(SHAPES[name].needs):
        return None
    found = _with_needed(census, name, needed)
    return found and replace(found, needed=tuple(each for each in needed.values() if each in found.names))


def _with_needed(census: Census, name: str, needed: dict[str, str]) -> Columns | None:
    by_key, first = needed | _found(census, SHAPES[name].takes), next(iter(needed.values()))
    has_chats = any(census.columns[column].holds_chats for column in needed.values())
    match name:
        case "ids" if census.columns[first].holds_lists:
            prefixed = {
                column: column for column in census.columns if column.endswith(("_input_ids", "_attention_mask"))
            }
            return Columns(name, "ids", {column: column for column in by_key.values()} | prefixed)
        case "words" if census.columns[first].holds_lists:
            return Columns(name, "words", by_key)
        case "messages" | "sharegpt" if census.columns[first].chats:
            return _as_chats(census, name, first)
        case "preference":
            return _as_preferences(census, by_key)
        case "prompt-completion" if has_chats:
            return Columns(name, "chats", by_key, converters.from_chat_completion)
        case "prompt-completion":
            return Columns(name, "completions", needed, converters.from_text_completion)
        case "alpaca":
            changes = ("text",) if "text" in census.columns and census.columns["text"].holds_text else ()
            return Columns(name, "chats", by_key, converters.from_alpaca, changes=changes)
        case "squad":
            return Columns(name, "pairs", {"text": needed["question"], "pair": needed["context"]})
    return None
