"""Each PAD fix, run on the user's own case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from tokviz.case import Case
from tokviz.case.keywords import EncodeKeys
from tokviz.checkpoints import Checkpoint, Policy, Reference, load
from tokviz.encoding import Batch, encode
from tokviz.findings import Fix
from tokviz.findings.settings.padding import pad_fixes
from tokviz.findings.task.sides import left_padded_positions
from tokviz.findings.task.training import endings


@dataclass(frozen=True)
class Preview:
    title: str
    # The PAD fix, with the settings that the task needs alongside it.
    fix: Fix
    batch: Batch
    # The same PAD with every setting as the user has it.
    as_set: Batch
    # The same PAD without those settings, where the user's own choice or the usual collator would spoil it.
    spoiled: Batch | None = None

    @property
    def kind(self) -> str:
        return str(self.fix.set["pad_fix"])


def without_fix(case: Case) -> Case:
    """The case as it fails: no PAD fix, and padding on."""
    pads = case.padding not in (None, False, "do_not_pad")
    changes: EncodeKeys = {"pad_fix": None, "pad_token": None}
    if not pads:
        changes["padding"] = "longest"
        # Padding would switch off the truncation that max_length alone implies.
        if case.max_length is not None and case.truncation is None and not case.padding:
            changes["truncation"] = True
    return case.model_copy(update=changes)


def previews(case: Case, checkpoint: Checkpoint, policy: Policy, new_token: str | None = None) -> list[Preview]:
    loaded = cache(partial(load, policy=policy))

    def run(variant: Case) -> Batch:
        return encode(variant, loaded(Reference.of(variant)))

    return [_preview(case, fix, run) for fix in pad_fixes(checkpoint, new_token)]


def _preview(case: Case, fix: Fix, run: Callable[[Case], Batch]) -> Preview:
    alone = without_fix(case).model_copy(update=dict(fix.set))
    batch = run(alone)
    needs = _task_needs(batch)
    fixed = alone.model_copy(update=needs)
    # What the user has not chosen is simply filled in. A choice of theirs that must change is shown both ways.
    clashes = {key: getattr(case, key) for key, needed in needs.items() if getattr(case, key) not in (None, needed)}
    if needs.get("label_rule") == "mask":
        clashes["label_rule"] = "pad-id"

    def batch_of(variant: Case) -> Batch:
        return batch if variant == alone else run(variant)

    changes = {key: value for key, value in fixed if value is not None and value != getattr(case, key)}
    return Preview(
        fix.label,
        replace(fix, set={**changes, **fix.set}),
        batch_of(fixed),
        batch,
        batch_of(fixed.model_copy(update=clashes)) if clashes else None,
    )


def _task_needs(batch: Batch) -> EncodeKeys:
    case, checkpoint = batch.case, batch.checkpoint
    needs: EncodeKeys = {}
    if case.task == "generate" and checkpoint.kind == "decoder":
        needs["padding_side"] = "left"
    elif left_padded_positions(batch):
        needs["padding_side"] = "right"
    if case.task == "train" and batch.predicts_next and checkpoint.facts.eos:
        if not all(is_stop for _, _, is_stop in endings(batch)):
            needs["append_eos"] = True
        pad = checkpoint.facts.pad
        if pad and pad.id in checkpoint.stop_ids and case.label_rule in (None, "pad-id", "mask"):
            needs["label_rule"] = "mask"
    return needs
