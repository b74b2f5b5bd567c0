"""Rules that name what is wrong with a batch, and offer the fix."""

import pkgutil
from importlib import import_module

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix, gravest_first, merged
from tokviz.findings.pasted.advice import as_advice
from tokviz.findings.pasted.causes import mend_in_turn
from tokviz.findings.registry import RULES
from tokviz.findings.targets import target_findings

__all__ = ["Finding", "Fix", "find"]

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

# Within a severity these come first, in this order, since mending one often clears those after it.
_CAUSES_FIRST = {code: place for place, code in enumerate([
    "no-pad-token", "impossible-settings", "shape-mismatch", "ragged-labels", "mask-mismatch", "label-out-of-range",
    "labels-misplaced", "labels-already-shifted", "labels-on-padding", "start-token-in-labels", "pad-in-labels",
    "wrong-label", "tags-misaligned", "template-applied-twice", "unknown-role", "arguments-encoded-twice",
    "chosen-equals-rejected", "prompts-differ", "packed-without-positions", "wrong-turn-learned", "answer-truncated",
    "answer-missing", "answer-partly-learned", "answer-not-learned", "prompt-not-a-prefix", "answer-in-no-window",
    "boundary-merge", "no-generation-prompt", "turn-end-not-a-stop", "template-drops-content", "words-glued",
    "added-token-splits-word", "ragged-batch", "exceeds-model-limit", "id-out-of-range", "nothing-to-learn",
    "right-padded-generation", "left-padded-positions", "model-pad-unset", "prompt-ends-in-eos", "empty-prompt",
    "no-room-to-reply", "eos-not-learned", "double-bos", "double-eos",
    "missing-special-token", "prompt-is-trained", "no-assistant-mask", "class-drift",
    "no-length-limit", "text-truncated", "unknown-tokens", "special-token-in-text", "text-dropped",
])}  # fmt: skip


# A finding is dropped where one of these causes covers all of its cells.
_EXPLAINED_BY = {
    "special-token-in-text": ("double-bos", "double-eos", "tag-skipped-in-decoding", "template-applied-twice"),
    "answer-truncated": ("chosen-equals-rejected",),
    "answer-missing": ("chosen-equals-rejected",),
    "eos-not-learned": ("nothing-to-learn", "answer-missing", "chosen-equals-rejected"),
    "unknown-tokens": ("foreign-marker",),
    "missing-special-token": ("id-out-of-range",),
}


def find(batch: Batch) -> tuple[Finding, ...]:
    """Every finding about the batch, the gravest first."""
    causes, mended = mend_in_turn(batch) if batch.given else ([], batch)
    rules = RULES["typed" if not batch.given else "labels" if batch.is_target else "pasted"]
    findings = [*causes, *(finding for rule in rules if (finding := rule(mended)))]
    findings = [finding for finding in findings if not _is_explained(finding, findings)]
    findings.sort(key=lambda finding: (_CAUSES_FIRST.get(finding.code, len(_CAUSES_FIRST)), finding.code))
    if batch.given:
        findings = [as_advice(finding) for finding in findings]
    return gravest_first([*findings, *target_findings(batch, findings)])


def _is_explained(finding: Finding, findings: list[Finding]) -> bool:
    causes = [cell for other in findings if other.code in _EXPLAINED_BY.get(finding.code, ()) for cell in other.cells]
    return bool(causes and finding.cells) and merged([*causes, *finding.cells]) == merged(causes)
