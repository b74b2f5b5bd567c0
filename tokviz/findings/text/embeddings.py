"""Rules about indices that the model has no embedding for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.findings.screens import PlainTexts
from tokviz.snippets.fix_script import RESIZE, RESIZE_CAVEAT
from tokviz.wording import count, listing, quote

_NEW_HEAD = "model = AutoModelForCTC.from_pretrained(name, vocab_size=len(tokenizer), ignore_mismatched_sizes=True)"


def _with_ids_past_the_table(texts: PlainTexts) -> Iterable[int]:
    model = texts.checkpoint.model
    if not (model and (rows := model.rows)):
        return ()
    if max(_sample_call(texts)["input_ids"][0], default=0) >= rows:
        return texts.all_if(True)
    return texts.holding(id for id in texts.distinct_ids if id >= rows)


def _with_types_past_the_table(texts: PlainTexts) -> Iterable[int]:
    model, (types,) = texts.checkpoint.model, _sample_call(texts).get("token_type_ids", [[]])
    return texts.all_if(model and model.types and max(types, default=0) >= model.types)


def _sample_call(texts: PlainTexts) -> Any:
    """It shows the special tokens and the token types, which are the same for every text."""
    with texts.checkpoint.borrow() as tokenizer:
        return tokenizer(["a"], ["a"] if texts.case.pairs else None, verbose=False)


@rule("id-out-of-range", ("error", "warning"), "typed", "pasted", screen=_with_ids_past_the_table)
def id_out_of_range(batch: Batch) -> Fault | None:
    """An id has no row in the model's embedding table. A warning for an added token, unless the model is at hand.

    Fix: resize.
    """
    checkpoint = batch.checkpoint
    rows = (checkpoint.model and checkpoint.model.rows) or (batch.given and checkpoint.facts.size)
    if not rows or all(0 <= min(row.distinct_ids) <= max(row.distinct_ids) < rows for row in batch.rows if len(row)):
        return None
    cells = [
        (number, at, at + 1)
        for number, row in enumerate(batch.rows)
        for at, id in enumerate(row.input_ids)
        if not 0 <= id < rows
    ]
    ids = sorted({batch.rows[number].input_ids[at] for number, at, _ in cells})
    known = all(map(checkpoint.has_id, ids))
    fixed_pad = checkpoint.facts.pad.id if batch.case.pad_fix and checkpoint.facts.pad else None
    # Whoever added tokens to a tokenizer object may have resized the model too, which its config does not show.
    is_live = bool(checkpoint.model and checkpoint.model.is_live)
    may_have_grown = checkpoint.origin.kind == "object" and not is_live
    loaded_size = rows if may_have_grown else checkpoint.unchanged.facts.size
    expected = known and all(id >= loaded_size or (id == fixed_pad and not is_live) for id in ids)
    tokens = zip(ids, checkpoint.tokens(ids), strict=True)
    named = listing(f"{id} ({quote(token)})" if checkpoint.has_id(id) else str(id) for id, token in tokens)
    fix = Fix("Resize the embeddings", advice=f"New rows start untrained. {RESIZE_CAVEAT}", code=RESIZE)
    if checkpoint.head == "CTC":  # It reads sound, so it has no embeddings to resize.
        fix = Fix("Give it a larger head", advice="The new head starts untrained.", code=_NEW_HEAD)
    headline, table = "The model has no embedding for some of this batch.", "The embedding table has"
    if expected and may_have_grown:
        headline, table = f"The model may have to grow to {checkpoint.facts.size:,} rows.", "By its files, it has"
        fix = replace(fix, advice=f"If you have resized it, pass it as model= to have that read. {fix.advice}")
    elif expected:
        headline = f"The model must grow to {checkpoint.facts.size:,} rows."
    elif not known:
        headline = "Some ids are outside the vocabulary."
        advice = "Pick the tokenizer that made this batch, with its added tokens. -100 belongs in labels, never in ids."
        fix = Fix("Check the checkpoint", advice=advice)
    return Fault(
        headline,
        f"{table} {rows:,} rows, so {'id' if len(ids) == 1 else 'ids'} {named} "
        "would raise an IndexError, even under mask 0.",
        merged(cells),
        (fix,),
        severity="warning" if expected else "error",
    )


@rule("index-out-of-range", "error", "typed", "pasted", screen=_with_types_past_the_table)
def index_out_of_range(batch: Batch) -> Fault | None:
    """A token type or a position has no row in the model's table for it.

    Fix: leave the field out.
    """
    model = batch.checkpoint.model
    if model is None:
        return None
    positions = model.positions if model.positions_follow_columns else None
    for field, rows in (("token_type_ids", model.types), ("position_ids", positions)):
        table = [getattr(row, field) or [0] for row in batch.rows]
        if not rows or all(min(indices) >= 0 and max(indices) < rows for indices in map(set, table)):
            continue
        cells = [
            (n, at) for n, indices in enumerate(table) for at, index in enumerate(indices) if not 0 <= index < rows
        ]
        if field == "position_ids" and all(table[n][at] == at for n, at in cells):  # The row is simply too long.
            continue
        changes = with_fields(batch, **{field: None}) if batch.given else {"return_token_type_ids": False}
        advice = "They may have been made for another model, or counted by hand. Without them the model makes its own."
        return Fault(
            f"{field} holds {listing(str(table[n][at]) for n, at in cells)}.",
            f"The model's table for them has {count(rows, 'row')}, so the forward pass raises an IndexError.",
            merged((n, at, at + 1) for n, at in cells),
            (Fix(f"Leave out {field}", changes, advice=advice),),
            field,
        )
    return None
