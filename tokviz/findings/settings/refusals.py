"""Settings that the library refuses or quietly disobeys, and the nearest ones that work."""

from typing import Any

from tokviz.encoding import Batch
from tokviz.encoding.plan import Plan, Refusal, foresee_truncation_refusal, make_plan, round_up
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.snippets import literal
from tokviz.wording import count

Keys = dict[str, Any]


@rule("impossible-settings", "error", "typed", "targets", is_about_the_call=True)
def impossible_settings(batch: Batch) -> Fault | None:
    """The library refuses these settings on these inputs, or returns rows wider than it was to cut to.

    Fix: the nearest value that works.
    """
    plan, refusal = batch.plan, batch.refusal
    if refusal and refusal.cause == "no-pad":
        return None
    if refusal:
        headline, detail = _describe(refusal, batch)
        fixes = _fixes(batch, _remedies(plan, refusal, batch))
        return Fault(headline, f"{detail} The library raises.", fixes=fixes)
    if plan.truncation is None or plan.max_length is None or batch.width <= plan.max_length:
        return None
    least = plan.specials + len(batch.lengths[0])
    if plan.max_length < least:
        cause = f"{count(plan.specials, 'special token')} leave no room for text, so it must be at least {least}"
        remedy: Keys = {"max_length": round_up(least, plan.multiple if plan.padding else None)}
    else:
        cause = f"truncation={literal(plan.truncation)} cannot cut enough"
        remedy = {"truncation": "longest_first"}
    return Fault(
        f"max_length {plan.max_length:,} is not honoured:",
        f"{cause}. The library silently returns a row of {count(batch.width, 'token')}.",
        tuple((n, plan.max_length, len(row)) for n, row in enumerate(batch.rows) if len(row) > plan.max_length),
        _fixes(batch, [remedy]),
    )


def cut_to(batch: Batch, length: int) -> Keys | None:
    """Changes that truncate the rows to at most `length`, in a way that the library accepts."""
    plan = batch.plan
    if plan.padding and plan.multiple:
        length -= length % plan.multiple
    if length <= plan.specials:
        return None
    changes = workable(batch, {"truncation": plan.truncation or True, "max_length": length})
    return changes if changes and changes["max_length"] <= length else None


def workable(batch: Batch, changes: Keys) -> Keys | None:
    """The changes, with whatever else it takes for the library to accept them."""
    for _ in range(8):
        plan = make_plan(batch.case.model_copy(update=changes), batch.checkpoint.facts)
        refusal = foresee_truncation_refusal(plan, batch.lengths, batch.checkpoint.facts)
        if refusal is None:
            return changes
        changes = changes | _remedies(plan, refusal, batch)[0]
    return None


def _describe(refusal: Refusal, batch: Batch) -> tuple[str, str]:
    plan, number = batch.plan, refusal.sample + 1
    strategy = f"truncation={literal(plan.truncation)}"
    if refusal.cause == "multiple":
        if plan.multiple == 0:
            return "pad_to_multiple_of is 0:", "with truncation on, max_length is divided by it."
        return (
            f"max_length {plan.max_length:,} is not a multiple of pad_to_multiple_of {plan.multiple:,}:",
            "padding would undo the cut.",
        )
    if refusal.cause == "stride":
        given = f"with max_length {plan.max_length:,} and {count(plan.specials, 'special token')}"
        if refusal.room != plan.room:
            given = f"with max_length {plan.max_length:,} a window holds {count(refusal.room, 'token')} of a text, so"
        return f"stride {plan.stride:,} leaves no room:", f"{given} it can be at most {max(refusal.room - 1, 0):,}."
    if refusal.cause == "no-pair":
        return f"{strategy} has no second text to cut:", f"text {number} is too long, and it is not part of a pair."
    if refusal.cause == "no-room":
        return (
            f"{strategy} leaves no room in pair {number}:",
            f"the text that may not be cut ({count(_uncut_length(plan, batch.lengths[refusal.sample]), 'token')}) "
            f"and {count(plan.specials, 'special token')} already fill max_length {plan.max_length:,}.",
        )
    return "These settings do not work together:", f"“{refusal.said}”."


def _uncut_length(plan: Plan, lengths: tuple[int, ...]) -> int:
    return lengths[plan.truncation == "only_first"]


def _remedies(plan: Plan, refusal: Refusal, batch: Batch) -> list[Keys]:
    """Changes that each remove this refusal, the nearest first. None as a value unsets the key."""
    if refusal.cause == "multiple" and plan.multiple and plan.max_length:
        above = round_up(plan.max_length, plan.multiple)
        lengths = [length for length in (above, above - plan.multiple) if length > plan.specials]
        return [*({"max_length": length} for length in lengths), {"pad_to_multiple_of": None}]
    if refusal.cause == "multiple":
        return [{"pad_to_multiple_of": None}]
    if refusal.cause == "stride":
        return [{"stride": max(refusal.room - 1, 0)}, {"stride": refusal.room // 4}]
    if refusal.cause == "no-pair":
        return [{"truncation": "longest_first"}]
    if refusal.cause == "no-room":
        uncut = max(_uncut_length(plan, lengths) for lengths in batch.lengths)
        return [{"max_length": uncut + plan.specials + plan.stride + 1}, {"truncation": "longest_first"}]
    return [{"padding": False, "truncation": False}]


def _fixes(batch: Batch, remedies: list[Keys]) -> tuple[Fix, ...]:
    fixes = (settings_fix(changes) for remedy in remedies if (changes := workable(batch, remedy)))
    return tuple({fix.label: fix for fix in fixes}.values())


def settings_fix(changes: Keys) -> Fix:
    """A fix that is named after the changes that it makes."""
    steps = [f"unset {key}" if value is None else f"set {key} to {value}" for key, value in changes.items()]
    return Fix(
        ", ".join(steps).capitalize(),
        {key: value for key, value in changes.items() if value is not None},
        tuple(key for key, value in changes.items() if value is None),
    )
