"""The rule about a tokenizer that does not do what its own file says."""

from collections.abc import Iterable
from itertools import compress, count
from operator import ne

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import Drift, File, find_drift, tokenizer_file
from tokviz.checkpoints.pieces import read_piece
from tokviz.encoding import Batch, Source
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import Hits, rule
from tokviz.findings.screens import PlainTexts
from tokviz.wording import quote

FOLLOW_FILE = Fix("Follow the file", {"follow_file": True})


def drift_fault(drift: Drift, checkpoint: Checkpoint, fixes: tuple[Fix, ...]) -> Fault:
    facts = checkpoint.facts
    filed, loaded = (
        " ".join(quote(read_piece(token, facts).text if facts.byte_level else token) for token in tokens[:20])
        or "nothing"
        for tokens in (drift.from_file, drift.as_loaded)
    )
    return Fault(
        f"{checkpoint.facts.class_name} does not tokenize as tokenizer.json says.",
        f"The file splits {quote(drift.text)} into {filed}, and the loaded tokenizer into {loaded}. "
        f"The cause is in the {drift.stage}. Since transformers 5 a class can override the file, so if the model was "
        "trained with the file, or before an upgrade, it now gets other ids.",
        fixes=fixes,
    )


def _file_to_follow(case: Case, checkpoint: Checkpoint) -> File | None:
    # These settings are meant to depart from the file.
    departs = case.add_prefix_space is not None or case.split_special_tokens or case.words or case.follow_file
    file = None if departs else tokenizer_file(checkpoint.unchanged)
    return None if file is None or file.is_alike else file


def _as_loaded(texts: list[str], ids: list[list[int]], checkpoint: Checkpoint) -> list[list[int]]:
    """The texts' ids with no token added to the tokenizer, and no special token split."""
    if checkpoint.before_changes or checkpoint.facts.splits_specials:
        return checkpoint.unchanged.plain_ids(texts, split_special_tokens=False)
    return ids


def _drifting(texts: PlainTexts) -> Iterable[int]:
    file = _file_to_follow(texts.case, texts.checkpoint)
    loaded = _as_loaded(texts.texts, texts.ids, texts.checkpoint) if file else ()
    return compress(count(), map(ne, file.ids(texts.texts), loaded)) if file else ()


def _drifts_at(source: Source, case: Case, checkpoint: Checkpoint) -> list[int] | None:
    file = _file_to_follow(case, checkpoint)
    if file is None or file.ids([source.text]) == _as_loaded([source.text], [source.ids], checkpoint):
        return None
    (filed,) = file.backend.encode_batch([source.text], add_special_tokens=False)
    same = {(id, end) for id, (_, end) in zip(filed.ids, filed.offsets, strict=True)}
    pairs = enumerate(zip(source.ids, source.spans or (), strict=True))
    return [token for token, (id, (_, end)) in pairs if (id, end) not in same]


@rule("class-drift", "warning", "typed", screen=_drifting, spot=_drifts_at)
def class_drift(batch: Batch, hits: Hits) -> Fault:
    """The loaded tokenizer and `tokenizer.json` give different ids on your text.

    Fix: `follow_file`.
    """
    checkpoint = batch.checkpoint.unchanged
    drift = find_drift(checkpoint, [batch.sources[number].text for number in hits])
    assert drift
    return drift_fault(drift, checkpoint, (FOLLOW_FILE,))
