"""The max_length slider: its range, and what the browser needs to preview a length by itself."""

from typing_extensions import TypedDict

from tokviz.case import Case, limits
from tokviz.case.keywords import EncodeKeys
from tokviz.encoding import Batch
from tokviz.encoding.plan import make_plan, round_up

_LEAST_REACH = 32


class LengthPayload(TypedDict):
    value: int
    """Where the handle stands: at max_length or, where that is unset, at the batch's width."""
    isSet: bool
    least: int
    most: int
    step: int
    cuts: str | None
    pads: str | None
    cutsLeft: bool
    padsLeft: bool
    multiple: int | None
    pad: tuple[int, tuple[str, str, int]] | None
    """Its id, and its entry in `pieces`."""
    previews: bool


def sliding(case: Case, value: int) -> EncodeKeys:
    """The keys that moving the slider sets. Beside padding to the longest, max_length alone would do nothing."""
    is_idle = case.padding in (True, "longest") and case.truncation is None
    return {"max_length": value, "padding": "max_length", "truncation": True} if is_idle else {"max_length": value}


def length_payload(batch: Batch) -> LengthPayload | None:
    if batch.given:
        return None
    case, facts = batch.case, batch.checkpoint.facts
    plan = make_plan(case.model_copy(update=sliding(case, 1)), facts)
    if not (plan.truncation or plan.padding == "max_length"):
        return None
    step = (plan.multiple or 1) if plan.padding and plan.truncation else 1
    value = batch.width if case.max_length is None else case.max_length
    least = round_up(plan.specials + len(batch.lengths[0]) * (plan.stride + 1), step)
    reach = min(round_up(max(2 * batch.full_width, _LEAST_REACH), 8), limits.CELLS // len(batch.lengths))
    return {
        "value": value,
        "isSet": case.max_length is not None,
        "least": min(least, value // step * step),
        "most": round_up(max(reach, value, least), step),
        "step": step,
        "cuts": plan.truncation,
        "pads": plan.padding if facts.pad else None,
        "cutsLeft": plan.truncation_side == "left",
        "padsLeft": plan.padding_side == "left",
        "multiple": plan.multiple,
        "pad": (facts.pad.id, (facts.pad.token, facts.pad.token, 4)) if facts.pad else None,
        "previews": not (plan.windows or batch.refusal),
    }
