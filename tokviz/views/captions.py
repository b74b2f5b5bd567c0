"""The short lines that every view prints beside the data."""

from typing import NotRequired

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.formats.engine import Engine
from tokviz.encoding import IGNORED, Batch
from tokviz.encoding.plan import hidden_by_generate
from tokviz.wording import count, listing


class PositionsNote(TypedDict):
    counts: bool
    """Whether the model counts positions by column."""
    matter: NotRequired[bool]
    """Whether left padding then changes its output."""
    note: str


def checkpoint_lines(checkpoint: Checkpoint) -> tuple[str, ...]:
    facts = checkpoint.facts
    limit = f"limit {checkpoint.limit:,}" if checkpoint.limit else "no limit"
    roles = [
        f"{role} {special.token} ({special.id})" if special else f"no {role}"
        for role, special in (("PAD", facts.pad), ("EOS", facts.eos))
    ]
    if facts.pad and facts.pad == facts.eos:
        roles = [f"PAD = {roles[1]}"]
    return (
        f"{facts.algorithm} · {count(facts.size, 'token')} · {limit}",
        " · ".join([*roles, *(["lowercases"] if facts.lowercases else [])]),
        *([f"ids by {facts.library} · {tokviz_part(facts.engine)} by tokviz"] if facts.engine else []),
    )


def tokviz_part(engine: Engine) -> str:
    """What the library does not do."""
    return "offsets, padding and truncation" if engine.offsets == "derived" else "padding and truncation"


def source_counts(batch: Batch) -> list[str]:
    """For each source, how its tokens add up: "5 + 2 special + 5 padding = 12 tokens"."""
    return [_source_count(batch, number) + _label_count(batch, number) for number in range(len(batch.sources))]


def _label_count(batch: Batch, number: int) -> str:
    rows = [batch.rows[row] for row, _ in batch.placements[number]]
    if not rows or batch.sources[number].sequence < len(batch.lengths[rows[0].sample]) - 1:
        return ""
    notes = [f"{len(rows[0].sample_starts):,} samples packed"] if len(rows[0].sample_starts) > 1 else []
    if rows[0].labels is not None:
        # A decoder has nothing to predict its first position from.
        first = int(batch.predicts_next)
        notes.append(f"{sum(label != IGNORED for row in rows for label in (row.labels or [])[first:]):,} learned")
    if rows[0].target is not None and batch.target is None:
        notes.append(f"label {str(rows[0].target)[:40]}")
    return "".join(f" · {note}" for note in notes)


def _source_count(batch: Batch, number: int) -> str:
    source = batch.sources[number]
    cut = sum(stop - first for first, stop in batch.cut(number))
    tail = f", {cut:,} cut" if cut else ""
    if len(batch.rows) != len(batch.lengths):
        windows = len({run.first for _, run in batch.placements[number]})
        return count(len(source.ids), "token") + (f" in {windows:,} windows" if windows > 1 else "") + tail
    if source.sequence < len(batch.lengths[source.sample]) - 1:
        return count(len(source.ids) - cut, "token") + tail
    row = batch.rows[source.sample]
    padding = len(row) - len(row.real)
    special = len(row) - padding - sum(run.length for run in row.runs)
    terms = [f"{run.length:,}" for run in row.runs] or ["0"]
    terms += [f"{n:,} {kind}" for n, kind in ((special, "special"), (padding, "padding")) if n]
    return (" + ".join(terms) + " = " if len(terms) > 1 else "") + count(len(row), "token") + tail


def shape_line(batch: Batch) -> str:
    """The tensor's shape and its share of padding."""
    cells = sum(map(len, batch.rows))
    padding = sum(row.content.count(0) for row in batch.rows)
    shape = f"{len(batch.rows):,} × {batch.width:,}"
    if batch.is_ragged:
        shape = f"{len(batch.rows):,} rows of {min(map(len, batch.rows)):,} to {batch.width:,}"
    parts = [shape]
    if padding:
        share = padding / cells
        parts.append(f"{f'{share:.0%}' if 0.01 <= share <= 0.99 else f'{share:.2%}'} padding")
    if batch.given and all(all(row.attention_mask) for row in batch.rows):
        parts.append("nothing masked" if batch.returns_mask else "no attention_mask, so ones are drawn")
    return " · ".join(parts if len(parts) > 1 else [shape, "no padding"])


def stand_in_line(batch: Batch) -> str | None:
    """What the rows are when they are not what was asked for, or the model will not get all that is drawn."""
    lacks_mask = not (batch.returns_mask or batch.is_target or batch.refusal)
    if lacks_mask and (hidden := hidden_by_generate(batch.case, batch.checkpoint)) is not None:
        return f"There is no attention_mask, so generate() makes one that hides id {hidden}."
    if batch.is_target and batch.rows[0].decoder_input_ids is None:
        return "No config.json names the decoder's first id, so decoder_input_ids cannot be drawn."
    if batch.refusal:
        without = "padding" if batch.refusal.cause == "no-pad" else "padding and truncation"
        return f"The call raises, so these are the rows without {without}."
    if batch.given:
        outside = [
            str(id)
            for id in sorted({id for row in batch.rows for id in row.input_ids})
            if not batch.checkpoint.has_id(id)
        ]
        if outside:
            return f"The tokenizer has no token for {listing(outside)}: is this the checkpoint that made the batch?"
        if "attention_mask" in batch.given.misfits:
            return "The batch has no usable attention_mask, so ones are drawn."
    elif not (batch.returns_mask or batch.is_target):
        return "The call returns no attention_mask, so the model reads every cell. The mask is drawn for comparison."
    return None


def types_line(batch: Batch) -> str | None:
    if batch.case.mode != "pairs" or batch.rows[0].token_type_ids is not None:
        return None
    whose = "This call returns" if batch.case.return_token_type_ids is False else "This checkpoint has"
    return f"{whose} no token_type_ids: only special tokens, if any, tell the model where the second text starts."


def text_title(batch: Batch) -> str:
    if batch.is_target:
        return "The labels, decoded" if batch.given else "The target, as it was split"
    titles = {"batch": "The ids, decoded", "chats": "As it was split", "words": "Your words, as they were split"}
    return titles.get(batch.case.mode, "Your text, as it was split")


def positions_note(checkpoint: Checkpoint) -> PositionsNote:
    model = checkpoint.model
    if model is None:
        return {"counts": True, "matter": False, "note": "There is no config.json to say whether the shift matters."}
    if model.positions_follow_columns:
        by_generate = " generate() corrects this from the mask; a plain forward pass does not."
        note = "This model has absolute positions, so left padding moves every token."
        return {"counts": True, "matter": True, "note": note + (by_generate if model.kind == "decoder" else "")}
    if model.skips_padding:
        return {"counts": False, "note": "This model skips padding when it counts positions, on either side."}
    return {
        "counts": True,
        "matter": False,
        "note": "This model uses only distances between tokens, which stay the same.",
    }
