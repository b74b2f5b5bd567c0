"""The rule about ids that the model has no embedding for."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.snippets.fix_script import RESIZE, RESIZE_CAVEAT
from tokviz.wording import listing, quote


def id_out_of_range(batch: Batch) -> Finding | None:
    checkpoint = batch.checkpoint
    rows = checkpoint.model and checkpoint.model.rows
    if not rows or all(max(row.input_ids, default=0) < rows for row in batch.rows):
        return None
    cells = [(n, at, at + 1) for n, row in enumerate(batch.rows) for at, id in enumerate(row.input_ids) if id >= rows]
    ids = sorted({batch.rows[number].input_ids[at] for number, at, _ in cells})
    fixed_pad = checkpoint.facts.pad.id if batch.case.pad_fix and checkpoint.facts.pad else None
    expected = all(id >= checkpoint.unchanged.facts.size or id == fixed_pad for id in ids)
    named = listing(f"{id} ({quote(token)})" for id, token in zip(ids, checkpoint.tokens(ids), strict=True))
    return Finding(
        "id-out-of-range",
        "warning" if expected else "error",
        f"The model must grow to {checkpoint.facts.size:,} rows."
        if expected
        else "The model has no embedding for some of this batch.",
        f"Its embedding table has {rows:,} rows, so {'id' if len(ids) == 1 else 'ids'} {named} "
        "would raise an IndexError, even under mask 0.",
        merged(cells),
        (Fix("Resize the embeddings", advice=f"New rows start untrained. {RESIZE_CAVEAT}", code=RESIZE),),
    )
