"""What the model's process is told of a batch. A batch itself holds a tokenizer and its locks."""

from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.encoding import Batch, Row
from tokviz.errors import TokvizError
from tokviz.proof.weights import ProofKind
from tokviz.wording import count

NEW_TOKENS = 8
WIDEST_ATTENTION = 128
_MOST_ROWS = 4
_WIDEST = 1024
_MOST_LOGITS = 10**8


@dataclass(frozen=True)
class ModelInputs:
    folder: Path
    kind: ProofKind
    rows: list[Row]
    labels: list[str]
    # The width to pad to.
    width: int
    pad: int | None
    # The rows that the embedding table must grow to, if it must.
    grown: int | None
    stop_ids: tuple[int, ...]
    counts_columns: bool
    # The ids that any row of the batch reads.
    read: frozenset[int]
    notes: list[str]


def check_attention(batch: Batch, number: int) -> None:
    """Raise if this row's weights cannot be drawn, which is known before any download."""
    row, widest = batch.rows[number], min(WIDEST_ATTENTION, batch.checkpoint.limit or WIDEST_ATTENTION)
    if batch.checkpoint.image_id in row.input_ids:
        raise TokvizError("The weights depend on the picture itself, and tokviz has only its size: remove it.")
    if not row.real or len(row) > widest:
        raise TokvizError(f"The weights are drawn for a row of 1 to {widest} tokens: change the text or max_length.")
    if min(row.input_ids) < 0 or max(row.input_ids) >= batch.checkpoint.vocabulary_size:
        raise TokvizError("This row has ids that the model lacks: pick the checkpoint that made it.")


def for_attention(batch: Batch, folder: Path, kind: ProofKind, number: int) -> ModelInputs:
    check_attention(batch, number)
    row = batch.rows[number]
    inputs = _model_inputs(batch, folder, kind, [number], len(row), [])
    unmasked = row.changed(attention_mask=[1] * len(row), right_mask=row.content)
    return inputs if batch.applies_mask else replace(inputs, rows=[unmasked])


def _model_inputs(
    batch: Batch, folder: Path, kind: ProofKind, numbers: list[int], width: int, notes: list[str]
) -> ModelInputs:
    model, pad = batch.checkpoint.model, batch.checkpoint.facts.pad
    assert model
    rows = [batch.rows[number] for number in numbers]
    needed = max(pad.id if pad else 0, *(id for row in rows for id in row.input_ids)) + 1
    grown = needed if model.rows and needed > model.rows else None
    return ModelInputs(
        folder=folder,
        kind=kind,
        rows=rows,
        labels=list(map(batch.row_label, numbers)),
        width=width,
        pad=pad.id if pad else None,
        grown=grown,
        stop_ids=model.stop_ids,
        counts_columns=model.positions_follow_columns,
        read=frozenset(
            id for row in batch.rows for id, seen in zip(row.input_ids, row.attention_mask, strict=True) if seen
        ),
        notes=[*notes, f"The embeddings were resized to {needed:,} rows, in memory only."] if grown else notes,
    )


def for_proof(batch: Batch, folder: Path, kind: ProofKind) -> ModelInputs:
    """The rows that have padding to prove anything about, with notes on that choice."""
    checkpoint = batch.checkpoint
    if checkpoint.facts.pad is None:
        raise TokvizError(f"{checkpoint.origin.name} has no PAD token to pad with: give it one with pad_fix.")
    widest = min(checkpoint.limit or _WIDEST, _WIDEST) - (NEW_TOKENS if kind == "decoder" else 0)
    filled = [number for number, row in enumerate(batch.rows) if row.real]
    if not filled:
        raise TokvizError("Every text is empty, so there is nothing to run: type one.")
    notes = []
    width = batch.width
    if all(len(batch.rows[number].real) == width for number in filled):
        width += 8
        notes.append("No row has padding, so the proof adds some.")
    if width > widest:
        width = widest
        notes.append(f"The proof pads to {width:,} at most.")
    padded = [number for number in filled if len(batch.rows[number].real) < width]
    if not padded:
        raise TokvizError(
            f"The proof needs a text of fewer than {widest:,} tokens, to leave room for padding: add one."
        )
    most = max(min(_MOST_ROWS, _MOST_LOGITS // (width * checkpoint.facts.size)), 1) if kind == "decoder" else _MOST_ROWS
    if len(padded) > most:
        notes.append(f"It ran the first {count(most, 'padded row')} of {len(padded):,}.")
    return _model_inputs(batch, folder, kind, padded[:most], width, notes)
