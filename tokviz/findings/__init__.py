"""Rules that name what is wrong with a batch, and offer the fix."""

import pkgutil
from importlib import import_module

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix, gravest_first
from tokviz.findings.pasted.fields import as_advice
from tokviz.findings.registry import RULES
from tokviz.findings.targets import target_findings

__all__ = ["Finding", "Fix", "find"]

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

# Within a severity these come first, in this order, since mending one often clears those after it.
_CAUSES_FIRST = {code: place for place, code in enumerate([
    "no-pad-token", "impossible-settings", "shape-mismatch", "ragged-labels", "mask-mismatch", "labels-on-padding",
    "labels-already-shifted", "pad-in-labels", "tags-misaligned", "answer-truncated", "answer-in-no-window",
    "boundary-merge", "no-generation-prompt", "turn-end-not-a-stop", "template-drops-content", "words-glued",
    "added-token-splits-word", "ragged-batch", "exceeds-model-limit", "id-out-of-range", "nothing-to-learn",
    "right-padded-generation", "left-padded-positions", "model-pad-unset", "prompt-ends-in-eos", "empty-prompt",
    "no-room-to-reply", "eos-not-learned", "double-bos", "prompt-is-trained", "no-assistant-mask", "class-drift",
    "no-length-limit", "text-truncated", "unknown-tokens", "special-token-in-text", "text-dropped",
])}  # fmt: skip


def find(batch: Batch) -> tuple[Finding, ...]:
    """Every finding about the batch, the gravest first."""
    findings = [finding for rule in RULES["pasted" if batch.given else "typed"] if (finding := rule(batch))]
    findings.sort(key=lambda finding: (_CAUSES_FIRST.get(finding.code, len(_CAUSES_FIRST)), finding.code))
    if batch.given:
        findings = [as_advice(finding) for finding in findings]
    return gravest_first([*findings, *target_findings(batch, findings)])
