"""Fixes for a batch that is already made."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokviz.case.trainers import model_fields
from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix
from tokviz.snippets import literal


def with_fields(batch: Batch, **fields: Any) -> Mapping[str, Any]:
    """The change that gives a pasted batch other fields. What was derived from old labels goes with them."""
    dropped = {"decoder_input_ids": None} if "labels" in fields else {}
    changed = {**model_fields(batch.case.batch or {}), **dropped, **fields}
    return {"batch": {name: value for name, value in changed.items() if value is not None}}


def as_advice(finding: Finding) -> Finding:
    """A setting cannot change a batch that is already made, so a fix that sets one becomes advice for its maker."""

    def advised(fix: Fix) -> Fix:
        if not fix.set or fix.set.keys() & {"batch", "task"}:
            return fix
        calls = {
            key: value
            for key, value in fix.set.items()
            if key not in ("label_rule", "append_eos", "pad_fix", "pad_token")
        }
        lines = [
            f"tokenizer.{key} = {literal(calls.pop(key))}"
            for key in ("padding_side", "truncation_side")
            if key in calls
        ]
        if "append_eos" in fix.set:
            lines.append("texts = [text + tokenizer.eos_token for text in texts]")
        if "pad_token" in fix.set:
            lines.append(f'tokenizer.add_special_tokens({{"pad_token": {literal(fix.set["pad_token"])}}})')
        if calls:
            function = "model.generate(**batch" if "max_new_tokens" in calls else "tokenizer(texts"
            lines.append(f"{function}, {', '.join(f'{key}={literal(value)}' for key, value in calls.items())})")
        advice = fix.advice or "Change the code that makes the batch."
        return Fix(fix.label, advice=advice, code="\n".join(filter(None, [*lines, fix.code])))

    return replace(finding, fixes=tuple(map(advised, finding.fixes)))
