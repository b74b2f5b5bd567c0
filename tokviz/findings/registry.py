"""The rules, which add themselves with `@rule`."""

from collections.abc import Callable
from typing import Literal

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding

Rule = Callable[[Batch], Finding | None]
# A batch comes from a call of the tokenizer on typed input, or was made elsewhere and pasted, perhaps as labels alone.
Input = Literal["typed", "pasted", "labels"]

RULES: dict[Input, list[Rule]] = {"typed": [], "pasted": [], "labels": []}


def rule(*inputs: Input) -> Callable[[Rule], Rule]:
    """Have a function of a module in this package run on every batch of those kinds."""

    def add(function: Rule) -> Rule:
        for kind in inputs:
            RULES[kind].append(function)
        return function

    return add
