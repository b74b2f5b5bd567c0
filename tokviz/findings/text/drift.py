"""The rule about a tokenizer that does not do what its own file says."""

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import Drift, find_drift, tokenizer_file
from tokviz.checkpoints.pieces import read_piece
from tokviz.encoding import Batch, Cells
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import quote

FOLLOW_FILE = Fix("Follow the file", {"follow_file": True})


def drift_finding(
    drift: Drift, checkpoint: Checkpoint, fixes: tuple[Fix, ...], cells: tuple[Cells, ...] = ()
) -> Finding:
    """The loaded tokenizer and `tokenizer.json` give different ids on a probe or on your text.

    Fix: `follow_file`; a diff of `tokenizer_config.json`, or the loading code.
    """
    facts = checkpoint.facts
    filed, loaded = (
        " ".join(quote(read_piece(token, facts).text if facts.byte_level else token) for token in tokens[:20])
        or "nothing"
        for tokens in (drift.from_file, drift.as_loaded)
    )
    return Finding(
        "class-drift",
        "warning",
        f"{checkpoint.facts.class_name} does not tokenize as tokenizer.json says.",
        f"The file splits {quote(drift.text)} into {filed}, and the loaded tokenizer into {loaded}. "
        f"The cause is in the {drift.stage}. Since transformers 5 a class can override the file, so if the model was "
        "trained with the file, or before an upgrade, it now gets other ids.",
        cells,
        fixes,
    )


@rule("typed")
def class_drift(batch: Batch) -> Finding | None:
    case, checkpoint = batch.case, batch.checkpoint.unchanged
    # These settings are meant to depart from the file.
    if case.add_prefix_space is not None or case.split_special_tokens or case.words or case.follow_file:
        return None
    file = tokenizer_file(checkpoint)
    if file is None or not any(file.could_differ(source.text) for source in batch.sources):
        return None
    are_its_own = batch.checkpoint is checkpoint and not (checkpoint.facts.splits_specials or batch.is_target)
    ids = [source.ids for source in batch.sources] if are_its_own else None
    drift = find_drift(checkpoint, [source.text for source in batch.sources], ids=ids)
    if drift is None:
        return None
    cells: list[Cells] = []
    for number in drift.differing:
        source = batch.sources[number]
        filed = file.backend.encode(source.text, add_special_tokens=False)
        same = {(id, end) for id, (_, end) in zip(filed.ids, filed.offsets, strict=True)}
        pairs = enumerate(zip(source.ids, source.spans or (), strict=True))
        cells += batch.cells(number, (token for token, (id, (_, end)) in pairs if (id, end) not in same))
    return drift_finding(drift, checkpoint, (FOLLOW_FILE,), merged(cells))
