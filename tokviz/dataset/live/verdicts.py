"""For a trainer, an error means that `train()` or `evaluate()` raises, and nothing else does."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.checking.findings import SetFinding, counted
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.live.sources import Source
from tokviz.dataset.live.trainers import overrides
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.chats.answers import nothing_to_learn
from tokviz.findings.registry import reports
from tokviz.findings.settings.length import exceeds_model_limit
from tokviz.wording import count

_LEFT_OUT = ("row-unreadable", "template-refuses")


def as_the_trainer_fares(
    found: Sequence[SetFinding], source: Source, checkpoint: Checkpoint, acquitted: Collection[str]
) -> list[SetFinding]:
    """`acquitted` are the codes of errors on whose rows a real step passed."""
    return [replace(each, finding=_judged(each.finding, source, checkpoint, acquitted)) for each in found]


def _judged(finding: Finding, source: Source, checkpoint: Checkpoint, acquitted: Collection[str]) -> Finding:
    if finding.code == exceeds_model_limit.code and (virtual := checkpoint.model and checkpoint.model.virtual_tokens):
        taken = f"Prompt tuning puts {count(virtual, 'virtual token')} before each row, which leaves that many."
        finding = replace(finding, detail=f"{taken} {finding.detail}")
    if finding.code in _LEFT_OUT and source.settings.get("task") == "generate":
        return replace(finding, severity="error", detail="The trainer raises when it comes to such a prompt.")
    if finding.severity != "error":
        return finding
    if finding.code == nothing_to_learn.code or (finding.code == "missing-value" and finding.code in acquitted):
        return replace(finding, severity="warning")
    if finding.code in acquitted:
        return replace(finding, severity="warning", detail="A step on it did not raise, so this may be intended.")
    if overrides(source.trainer, loader := "get_train_dataloader" if source.is_trained_on else "get_eval_dataloader"):
        doubt = f"That holds for the usual loader, and this trainer's own {loader} may do otherwise."
        return replace(finding, severity="warning", detail=f"{finding.detail} {doubt}")
    return finding


def no_room_to_complete(tally: Tally) -> Iterator[SetFinding]:
    limit, wanted = tally.checkpoint.limit, tally.checker.settings.get("max_new_tokens")
    if limit and wanted and not tally.flagged("no-room-to-reply").rows:
        tight = tally.sizes.beyond(limit - wanted)
        if tight.rows:
            model = tally.checkpoint.model
            finding = _no_room_to_reply(tight.first[0][0], wanted, limit, bool(model and model.absolute_positions))
            yield SetFinding(counted(finding, tight, tally.total), tuple(row for _, row in tight.first))


@reports("no-room-to-reply", "warning", "data set")
def _no_room_to_reply(length: int, wanted: int, limit: int, raises: bool) -> Fault:
    """A prompt plus `max_completion_length` is more than the model's positions.

    Fix: shorter prompts or completions.
    """
    return Fault(
        f"A prompt of {count(length, 'token')} and a completion of {wanted:,} are more than the model's {limit:,}.",
        "Generation raises if a completion gets that far." if raises else "The model was not trained on that length.",
        fixes=(Fix("Make room", advice="Lower max_completion_length, or drop the long prompts."),),
    )
