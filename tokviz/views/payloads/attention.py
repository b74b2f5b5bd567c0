"""One head's attention weights, as web/report/attention/weights-view.js draws them."""

from typing import Any

from typing_extensions import TypedDict

from tokviz.encoding import Batch
from tokviz.proof.attention import Attention
from tokviz.wording import percent

# Below this, a weight is what is left of e to the power of the mask's huge negative number.
_NOTHING = 1e-9


class AttentionPayload(TypedDict):
    row: int
    layer: int
    head: int
    masked: list[list[float]]
    """For each token, its weight on each token."""
    unmasked: list[list[float]]
    titles: tuple[str, str]
    shares: tuple[str, str]
    """How much of the real tokens' attention this head gives to padding, with the mask and without."""
    leaks: list[list[float]]
    """That share without the mask, for each layer and head."""
    says: str


def attention_payload(attention: Attention, batch: Batch, row: int, head: tuple[int, int] | None) -> AttentionPayload:
    layers, heads = attention.leaks.shape
    place = head if head and head[0] < layers and head[1] < heads else attention.leakiest
    masked, unmasked = (attention.on_padding(each)[place] for each in (attention.masked, attention.unmasked))
    return {
        "row": row,
        "layer": place[0],
        "head": place[1],
        "masked": _rounded(attention.masked[place]),
        "unmasked": _rounded(attention.unmasked[place]),
        "titles": _titles(attention),
        "shares": (_share(masked), _share(unmasked)),
        "leaks": _rounded(attention.leaks),
        "says": _verdict(attention, batch),
    }


def _rounded(values: Any) -> list[list[float]]:
    rounded: list[list[float]] = values.astype(float).round(4).tolist()
    return rounded


def _share(value: float) -> str:
    return percent(min(float(value), 1) if value > _NOTHING else 0)


def _titles(attention: Attention) -> tuple[str, str]:
    if attention.given == attention.mask:
        return "With the mask", "Without the mask"
    return "With the right mask", "As this batch stands"


def _verdict(attention: Attention, batch: Batch) -> str:
    is_right = attention.given == attention.mask
    if all(attention.mask) and not is_right:
        return "This row has no padding, and its mask hides real tokens."
    if all(attention.mask):
        return "This row has no padding, so the mask changes nothing. Pick a shorter row, or raise max_length."
    if attention.leaks.max() <= _NOTHING and batch.checkpoint.kind == "decoder" and (is_right or all(attention.given)):
        return "No real token looks at this padding even without the mask, since it comes after them. Pad on the left."
    with_it = _share(attention.on_padding(attention.masked).mean())
    without, masked = ("without the mask", "with it") if is_right else ("as this batch stands", "with the right mask")
    return (
        f"Over all layers and heads, the real tokens give {_share(attention.leaks.mean())} of their attention to "
        f"padding {without}, and {with_it} {masked}."
    )
