"""Why a collator or a step raises. A cause is stated only if the same rows pass once it is taken away."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, combinations, cycle, islice
from typing import Any

from tokviz.case.inputs import strings
from tokviz.case.labels import IGNORED
from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live import failures
from tokviz.dataset.live.sources import Source
from tokviz.findings import Finding

Rows = list[dict[str, Any]]
# Rows of the data, each with its number.
Group = Sequence[tuple[int, Any]]

_LABELS = ("labels", "label", "label_ids")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask")
_MOST_AT_ONCE = 3
_MOST_TRIES = 60


@dataclass(frozen=True)
class Suspect:
    finding: Finding
    # Takes the cause away, in place. What it changes outside the rows is put back by the stack.
    mend: Callable[[Rows, ExitStack], object]
    # The numbers of the rows that have it, if not all do.
    numbers: Sequence[int] = ()
    column: str = ""


def causes_of(
    attempt: Callable[[Rows], object], group: Group, source: Source, checkpoint: Checkpoint, tokenizers: Sequence[Any]
) -> Sequence[Suspect]:
    """The fewest suspects without which `attempt` takes the rows. `tokenizers` are those that it may pad with."""
    items = [item for _, item in group]
    if not all(isinstance(item, Mapping) for item in items):
        return ()
    rows = source.kept(items)
    columns = {name: [_plain(row.get(name)) for row in rows] for row in rows for name in row}
    removed = [name for name in items[0] if name not in columns]
    suspects = [
        *_of_padding(tokenizers),
        *(
            replace(each, column=name)
            for name in columns
            for each in _of_column(name, columns[name], group, checkpoint)
        ),
        *_of_inputs(columns, items[0]),
        *_of_no_labels(columns, items[0], source, checkpoint),
        *(
            Suspect(failures.column_removed(name), _setting(name, [each.get(name) for each in items]), column=name)
            for name in removed
        ),
    ]
    sets = (some for size in range(1, _MOST_AT_ONCE + 1) for some in combinations(suspects, size))
    unwanted = ([Suspect(failures.column_unwanted(name), _dropping(name))] for name in columns if _is_extra(name))
    for some in chain(islice(sets, _MOST_TRIES), unwanted):
        mended = list(map(dict, source.kept(items)))
        try:
            with ExitStack() as later:
                for suspect in some:
                    suspect.mend(mended, later)
                attempt(mended)
        except Exception:  # It is the user's own code.
            continue
        return some
    return ()


def _of_padding(tokenizers: Sequence[Any]) -> Iterator[Suspect]:
    lacking = [each for each in tokenizers if getattr(each, "pad_token", "") is None]

    def mend(_: Rows, later: ExitStack) -> None:
        for tokenizer in lacking:
            later.callback(setattr, tokenizer, "pad_token", None)
            tokenizer.pad_token = tokenizer.convert_ids_to_tokens(0)

    if lacking:
        yield Suspect(failures.no_pad_token(lacking[0].eos_token is not None), mend)


def _of_column(name: str, values: list[Any], group: Group, checkpoint: Checkpoint) -> Iterator[Suspect]:
    numbers = [number for number, _ in group]
    if gaps := [place for place, value in enumerate(values) if any(map(_is_missing, _leaves(value)))]:
        whole = next((place for place in range(len(values)) if place not in gaps), None)

        def fill(rows: Rows, _: ExitStack) -> None:
            for place in gaps:
                stand_in = [0] if name in _INPUTS else 0
                rows[place] = rows[place] | {name: stand_in} if whole is None else dict(rows[whole])

        yield Suspect(failures.missing_value(name, numbers[gaps[0]]), fill, [numbers[place] for place in gaps])
    if texts := strings(values):
        if name in _LABELS:
            # A text that the model is to write stands for a list of ids.
            number = [0, 0] if isinstance(values[0], str) and _writes(checkpoint) else 0
            yield Suspect(failures.text_labels(name, texts[0], number != 0), _converting(name, lambda _: number))
        else:
            yield Suspect(failures.text_column(name, texts[0]), _dropping(name))
    elif name in _LABELS and (first := next((each for each in _leaves(values) if each is not None), None)) is not None:
        kinds = set(map(type, _leaves(values)))
        if kinds - {int}:
            yield Suspect(failures.labels_not_whole(name, first, checkpoint), _converting(name, int))
        if kinds - {float}:
            yield Suspect(failures.labels_not_floats(name, first), _converting(name, float))
    if name not in _INPUTS and _is_ragged(values):
        finding = failures.ragged_labels(name, checkpoint) if name in _LABELS else failures.ragged_column(name)
        yield Suspect(finding, _padding([name], IGNORED if name in _LABELS else 0))


def _of_inputs(columns: Mapping[str, list[Any]], item: Mapping[str, Any]) -> Iterator[Suspect]:
    ids = columns.get("input_ids")
    if ids is None:
        if not any(name.endswith("_ids") for name in columns):
            yield Suspect(failures.not_tokenized(list(item)), _setting("input_ids", [[0, 0]]))
    elif all(isinstance(each, list) and len(each) == 1 and isinstance(each[0], list) for each in ids):

        def unwrap(rows: Rows, _: ExitStack) -> None:
            for row in rows:
                row |= {name: value[0] for name in row if isinstance(value := _plain(row[name]), list) and value}

        yield Suspect(failures.extra_dimension(), unwrap)
    elif _is_ragged(ids):
        yield Suspect(failures.ragged_inputs(), _padding([name for name in _INPUTS if name in columns], 0))


def _of_no_labels(
    columns: Mapping[str, list[Any]], item: Mapping[str, Any], source: Source, checkpoint: Checkpoint
) -> Iterator[Suspect]:
    names = getattr(source.trainer, "label_names", None) or ["labels"]
    if not columns.keys().isdisjoint([*_LABELS, *names]):
        return
    is_one_each = not (_writes(checkpoint) or checkpoint.head in ("MaskedLM", "TokenClassification"))

    def mend(rows: Rows, _: ExitStack) -> None:
        rows[:] = [rows[0]] * len(rows)  # Rows of one length need no collator that pads labels.
        rows[0] |= {name: 0 if is_one_each else [0] * len(rows[0].get("input_ids", "ab")) for name in names}

    others = [name for name in item if name not in _INPUTS and _may_be_labels(_plain(item[name]))]
    yield Suspect(failures.labels_missing(names, others, checkpoint), mend)


def _writes(checkpoint: Checkpoint) -> bool:
    return checkpoint.kind != "encoder" and checkpoint.head in (None, "CausalLM", "ConditionalGeneration")


def _may_be_labels(value: Any) -> bool:
    return not any(" " in text for text in strings(value))


def _is_extra(name: str) -> bool:
    return name not in (*_INPUTS, *_LABELS)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _leaves(value: Any) -> list[Any]:
    return [leaf for each in value for leaf in _leaves(each)] if isinstance(value, list) else [value]


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _is_ragged(values: list[Any]) -> bool:
    return len({len(each) for each in values if isinstance(each, list)}) > 1


def _dropping(name: str) -> Callable[[Rows, ExitStack], object]:
    return lambda rows, _: [row.pop(name, None) for row in rows]


def _setting(name: str, values: list[Any]) -> Callable[[Rows, ExitStack], object]:
    return lambda rows, _: [row.setdefault(name, value) for row, value in zip(rows, cycle(values))]


def _converting(name: str, convert: Callable[[Any], Any]) -> Callable[[Rows, ExitStack], None]:
    def converted(value: Any) -> Any:
        return list(map(converted, value)) if isinstance(value, list) else convert(value)

    def mend(rows: Rows, _: ExitStack) -> None:
        for row in rows:
            row[name] = converted(_plain(row[name]))

    return mend


def _padding(names: Sequence[str], filler: int) -> Callable[[Rows, ExitStack], None]:
    def mend(rows: Rows, _: ExitStack) -> None:
        for name in names:
            width = max(len(row[name]) for row in rows)
            for row in rows:
                was, value = row[name], _plain(row[name])
                value += [value[-1] if value and isinstance(value[-1], list | tuple) else filler] * (width - len(value))
                row[name] = was.new_tensor(value) if hasattr(was, "new_tensor") else value

    return mend
