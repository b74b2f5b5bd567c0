"""What the rules find in an encoder-decoder's targets, put in terms of the whole case."""

from dataclasses import replace

from tokviz.case import Case
from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix

_RENAMED = {"max_length": "max_target_length", "texts": "targets"}


def of_the_targets(finding: Finding, batch: Batch) -> Finding:
    headline = finding.headline if batch.given else finding.headline.replace("max_length", "max_target_length")
    if not headline.lower().startswith("target"):
        headline = f"In the targets: {headline}"
    if batch.given:
        return replace(finding, headline=headline, line="target")
    fixes = (_renamed(fix, batch.case) for fix in finding.fixes if "return_overflowing_tokens" not in fix.set)
    return replace(finding, headline=headline, cells=(), fixes=tuple(fixes))


def _renamed(fix: Fix, case: Case) -> Fix:
    changes = {_RENAMED.get(key, key): value for key, value in fix.set.items()}
    if "max_target_length" in changes and case.truncation is None:  # That length cuts the targets, and only them.
        changes.pop("truncation", None)
    return replace(fix, label=fix.label.replace("max_length", "max_target_length"), set=changes)
