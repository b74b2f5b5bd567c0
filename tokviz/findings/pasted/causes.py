"""Faults that would mislead the other rules. Each is mended before the next is looked for, so it is named only once."""

from dataclasses import replace

from tokviz.case.trainers import model_fields
from tokviz.encoding import Batch, encode
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.labels import placement, targets, values
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.pasted.mask import mask_mismatch

_CAUSES = (
    mask_mismatch,
    values.label_out_of_range,
    placement.labels_misplaced,
    placement.labels_already_shifted,
    placement.labels_on_padding,
    targets.start_token_in_labels,
    targets.pad_in_labels,
    targets.targets_padded_left,
    values.wrong_label,
)


def mend_in_turn(batch: Batch) -> tuple[list[Finding], Batch]:
    """The findings, and the batch without their faults."""
    findings, mended = [], batch
    for cause in _CAUSES:
        if finding := cause(mended):
            findings.append(replace(finding, fixes=tuple(_alone(fix, mended, batch) for fix in finding.fixes)))
            if finding.fixes and "batch" in finding.fixes[0].set:
                mended = encode(batch.case.model_copy(update=dict(finding.fixes[0].set)), batch.checkpoint)
    return findings, mended


def _alone(fix: Fix, mended: Batch, batch: Batch) -> Fix:
    """The fix without the earlier ones' changes to other fields."""
    before = model_fields(mended.case.batch or {})
    changed = {name: value for name, value in fix.set.get("batch", {}).items() if value != before.get(name)}
    return replace(fix, set=with_fields(batch, **changed)) if changed else fix
