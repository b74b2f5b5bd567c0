"""Fixes that change the texts themselves."""

from collections.abc import Callable
from typing import Any

from tokviz.case import Case
from tokviz.case.inputs import TEXT_KEYS


def rewritten(case: Case, change: Callable[[str], str]) -> dict[str, Any]:
    """The keys of the case with `change` made to every text. Roles stay, and answers stay on their characters."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in ("role", "type") else changed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    changes = {key: changed(value) for key, value in case.to_dict().items() if key in TEXT_KEYS}
    if case.answer_spans:
        contexts = zip(case.pairs or (), case.answer_spans, strict=True)
        changes["answer_spans"] = [
            [min(len(change(context[:edge])), len(change(context))) for edge in span] for context, span in contexts
        ]
    return changes
