"""What the rules find in an encoder-decoder's targets, put in terms of the whole case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokviz.case import Case
from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.settings import length, padding, refusals
from tokviz.findings.text import characters, vocabulary

_RULES = (length.text_truncated, vocabulary.unknown_tokens, vocabulary.special_token_in_text, characters.text_dropped)
# Where these fire on the sources too, one finding is enough.
_SHARED_RULES = (refusals.impossible_settings, padding.ragged_batch, length.exceeds_model_limit)
_RENAMED = {"max_length": "max_target_length", "texts": "targets"}


def target_findings(batch: Batch, found: Sequence[Finding]) -> Iterator[Finding]:
    if batch.target is None or batch.given:
        return
    for rule in (*_RULES, *_SHARED_RULES):
        finding = rule(batch.target)
        if finding and (rule in _RULES or all(other.code != finding.code for other in found)):
            headline = finding.headline.replace("max_length", "max_target_length")
            if not headline.lower().startswith("target"):
                headline = f"In the targets: {headline}"
            fixes = (_renamed(fix, batch.case) for fix in finding.fixes if "return_overflowing_tokens" not in fix.set)
            yield replace(finding, headline=headline, cells=(), fixes=tuple(fixes))


def _renamed(fix: Fix, case: Case) -> Fix:
    changes = {_RENAMED.get(key, key): value for key, value in fix.set.items()}
    if "max_target_length" in changes and case.truncation is None:  # That length cuts the targets, and only them.
        changes.pop("truncation", None)
    return replace(fix, label=fix.label.replace("max_length", "max_target_length"), set=changes)
