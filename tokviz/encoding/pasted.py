"""Rows from a batch that was made elsewhere. Its fields may disagree, and the findings say how."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokviz.case import Case, Span
from tokviz.case.inputs import leading_field
from tokviz.case.labels import IGNORED
from tokviz.case.trainers import ANSWER_MASKS, has_preferences, id_rows, model_fields
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.unknown import unknown_places
from tokviz.encoding.batch import Batch, Given, Row, Run, Source
from tokviz.encoding.plan import hidden_by_generate, make_plan
from tokviz.encoding.targets import with_target

_PER_TOKEN = ("attention_mask", "token_type_ids", "special_tokens_mask", "position_ids", *ANSWER_MASKS)
_ANSWER_FIELDS = ("start_positions", "end_positions")


def read_given(case: Case, checkpoint: Checkpoint) -> Batch:
    fields = model_fields(case.batch or {})
    if leading_field(fields) == "labels":
        labels_alone = Given(True, _shape(fields["labels"]), {}, False)
        target = _targets(id_rows(fields["labels"]), case, checkpoint, labels_alone)
        return with_target(target, target).target or target
    ids = id_rows(fields["input_ids"])
    if has_several_positions(fields):
        del fields["position_ids"]
    tables = {name: _table(fields[name]) for name in _PER_TOKEN if name in fields}
    if len(tables.get("position_ids") or ()) == 1 and len(ids) > 1:  # Models broadcast it.
        tables["position_ids"] = (tables["position_ids"] or []) * len(ids)
    fitting = {name: table for name, table in tables.items() if table is not None and _lengths(table) == _lengths(ids)}
    misfits = {
        name: _shape(fields[name]) + (" and not rows of whole numbers" if tables[name] is None else "")
        for name in tables
        if name not in fitting
    }
    labels, targets = _sort_labels(fields.get("labels"), ids, case, checkpoint)
    if "labels" in fields and labels is None and targets is None:
        misfits["labels"] = _shape(fields["labels"])
    masks = fitting.get("attention_mask")
    answers = _answers(fields, len(ids))
    if answers is None:
        misfits |= {name: _shape(fields[name]) if name in fields else "missing" for name in _ANSWER_FIELDS}
    rows = []
    for number, row_ids in enumerate(ids):
        values = {name: list(map(int, table[number])) for name, table in fitting.items()}
        row = Row(
            sample=number,
            input_ids=row_ids,
            attention_mask=_flags(values.get("attention_mask")) or _default_mask(row_ids, case, checkpoint),
            special_tokens_mask=_flags(values.get("special_tokens_mask")) or _specials(row_ids, checkpoint),
            token_type_ids=values.get("token_type_ids"),
            position_ids=values.get("position_ids"),
            labels=labels[number] if labels else None,
            target=targets[number] if targets else None,
        )
        rows.append(_with_answer(row, answers[number]) if answers else row)
    given = Given(
        has_mask="attention_mask" in fields,
        shape=_shape(fields["input_ids"]),
        misfits=misfits,
        numbers_samples=any(map(_numbers_samples, masks or ())),
    )
    batch = _decoded(rows, case, checkpoint, given)
    if has_preferences(case.batch or {}) or (not batch.is_ragged and _are_pairs(rows, case.batch or {})):
        return batch.as_pairs()
    is_seq2seq = checkpoint.kind == "encoder-decoder" and case.task != "classify"
    if not (is_seq2seq and targets and _table(targets) == targets and max(_lengths(targets)) > 1):
        return batch
    return with_target(batch, _targets(targets, case, checkpoint, replace(given, has_mask=True)))


def has_several_positions(fields: Mapping[str, Any]) -> bool:
    """Some models that see give each token a position in time, in height and in width."""
    planes, ids = fields.get("position_ids"), _table(fields.get("input_ids"))
    if not (ids and isinstance(planes, list) and len(planes) in (3, 4)):
        return False
    return all(_table(plane) == plane and _lengths(plane or []) == _lengths(ids) for plane in planes)


def _are_pairs(rows: list[Row], fields: Mapping[str, Any]) -> bool:
    """Whether a collated batch holds preferences. Its fields do not say, but its halves then share their prompts."""
    half, is_odd = divmod(len(rows), 2)
    if is_odd or "completion_mask" not in fields or "attention_mask" not in fields or rows[0].labels is None:
        return False
    prompts = [sorted((rows[n].prompt, rows[n + half].prompt), key=len) for n in range(half)]
    # Truncation from the left leaves one prompt as the end of the other.
    alike = sum(bool(shorter) and longer[-len(shorter) :] == shorter for shorter, longer in prompts)
    return 2 * alike >= half


def _targets(labels: list[list[int]], case: Case, checkpoint: Checkpoint, given: Given) -> Batch:
    fed = _table((case.batch or {}).get("decoder_input_ids"))
    fed = fed if fed and _lengths(fed) == _lengths(labels) else None
    rows = [_target_row(number, row, fed[number] if fed else None, checkpoint) for number, row in enumerate(labels)]
    return _decoded(rows, case, checkpoint, given, is_target=True)


def _flags(values: list[int] | None) -> list[int]:
    return list(bytes(map(bool, values or ())))


def _default_mask(ids: list[int], case: Case, checkpoint: Checkpoint) -> list[int]:
    hidden = hidden_by_generate(case, checkpoint)
    return [1] * len(ids) if hidden is None else [int(id != hidden) for id in ids]


def _answers(fields: Mapping[str, Any], rows: int) -> list[Span] | None:
    """Each row's start and end position. It is None where they are given and are not one of each for each row."""
    if fields.keys().isdisjoint(_ANSWER_FIELDS):
        return []
    tables = (_table(value if isinstance(value, list) else [value]) for value in map(fields.get, _ANSWER_FIELDS))
    starts, ends = ([at for row in table or () for at in row] for table in tables)
    return list(zip(starts, ends, strict=True)) if len(starts) == len(ends) == rows else None


def _with_answer(row: Row, answer: Span) -> Row:
    start, end = answer
    return row.changed(given_answer=answer, answer=range(start, end + 1) if 0 < start <= end < len(row) else range(0))


def _decoded(rows: list[Row], case: Case, checkpoint: Checkpoint, given: Given, is_target: bool = False) -> Batch:
    """The rows as a batch whose texts are what they decode to."""
    labels = [f"{'target' if is_target else 'row'} {number + 1}" for number in range(len(rows))]
    plan = make_plan(Case(checkpoint=case.checkpoint, truncation_side=case.truncation_side), checkpoint.facts)
    return Batch(case, checkpoint, plan, *with_texts(rows, labels, checkpoint), given=given, is_target=is_target)


def with_texts(
    rows: list[Row], labels: list[str], checkpoint: Checkpoint
) -> tuple[tuple[Source, ...], tuple[Row, ...]]:
    """What each row decodes to without its padding, and the rows as they point to that."""
    sources, traced = [], []
    for number, (row, label) in enumerate(zip(rows, labels, strict=True)):
        real = row.real_ids
        sources.append(Source(number, 0, label, checkpoint.decode(real), real))
        traced.append(row.changed(runs=(Run(number, 0, row.real.start, len(real)),) if real else ()))
    return tuple(sources), tuple(traced)


def _target_row(number: int, labels: list[int], fed: list[int] | None, checkpoint: Checkpoint) -> Row:
    pad = checkpoint.facts.pad.id if checkpoint.facts.pad else 0
    ids = [pad if label == IGNORED else label for label in labels]
    specials = _specials(ids, checkpoint)
    mask = [int(label != IGNORED) for label in labels]
    return Row(number, ids, mask, specials, labels=labels, decoder_input_ids=fed)


def _specials(ids: list[int], checkpoint: Checkpoint) -> list[int]:
    marks = list(bytes(map(checkpoint.facts.specials.__contains__, ids)))
    for at in unknown_places(checkpoint.facts, ids):
        marks[at] = 0
    return marks


def _numbers_samples(mask: list[Any]) -> bool:
    """Some packing code writes each sample's number where the mask would have 1."""
    return max(mask, default=0) > 1


def _table(value: Any) -> list[list[int]] | None:
    """The value as rows of whole numbers, if that is what it is."""
    if not isinstance(value, list):
        return None
    rows = id_rows(value)
    is_table = all(
        isinstance(row, list) and set(map(type, row)) <= {int, bool} and max(map(abs, row), default=0) < 2**53
        for row in rows
    )
    return rows if is_table else None


def _lengths(table: list[list[int]]) -> list[int]:
    return list(map(len, table))


def _shape(value: Any) -> str:
    if not isinstance(value, list):
        return "a single value"
    if not (value and all(isinstance(row, list) for row in value)):
        return f"{len(value):,}"
    shortest, longest = min(map(len, value)), max(map(len, value))
    if shortest != longest:
        return f"{len(value):,} rows of {shortest:,} to {longest:,}"
    return f"{len(value):,} × {_shape(value[0])}"


def _sort_labels(
    value: Any, ids: list[list[int]], case: Case, checkpoint: Checkpoint
) -> tuple[list[list[int]] | None, list[Any] | None]:
    """The labels as one for each token, or as one target for each row: a class, or an encoder-decoder's answer."""
    if isinstance(value, int | float):
        return None, [value] if len(ids) == 1 else None
    if not isinstance(value, list):
        return None, None
    table = _table(value)
    if table and len(table) == len(ids):
        if checkpoint.kind == "encoder-decoder":
            return None, table
        lengths = _lengths(table)
        if lengths == _lengths(ids):
            return table, None
        # Labels that were left unpadded are still labels for the tokens.
        if len(set(lengths)) > 1 or (lengths[0] > 1 and _are_unpadded(lengths, case)):
            return table, None
    if len(value) != len(ids):
        return None, None
    is_flat = not any(isinstance(each, list) for each in value)
    # One class in a list, several classes as 0 and 1, or scores.
    is_classes = table is None or all(len(row) == 1 or set(row) <= {0, 1} for row in table)
    return None, value if is_flat or is_classes else None


def _are_unpadded(lengths: list[int], case: Case) -> bool:
    masks = _table((case.batch or {}).get("attention_mask"))
    return masks is not None and lengths == [sum(map(bool, mask)) for mask in masks]
