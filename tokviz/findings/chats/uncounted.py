"""The rule about content whose tokens are not known."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.wording import count, visible


@rule("part-uncounted", "warning", "chats")
def part_uncounted(batch: Batch) -> Fault | None:
    """A chat has sound, video, or a picture whose tokens cannot be worked out.

    Fix: the picture's size.
    """
    found = [
        (source, each)
        for source in batch.sources
        if source.chat
        for each in source.chat.media.uncounted
        # Unequal numbers are image-tokens-mismatch.
        if each.kind != "picture" or source.chat.media.parts == source.chat.media.placeholders
    ]
    if not found:
        return None
    (source, first), *others = found
    more = f" The same goes for {count(len(others), 'more part')}." if others else ""
    advice = 'Only the size decides the tokens: {"type": "image", "width": 300, "height": 200}.'
    lacks_size = first.kind == "picture" and batch.checkpoint.processor and source.chat and source.chat.media.parts
    return Fault(
        f"The {first.kind} in message {first.message + 1} of {source.label} is not counted, "
        f"as {visible(first.why[:300])}.",
        f"The real row may be hundreds of tokens longer.{more}",
        fixes=(Fix("Give its size", advice=advice),) if lacks_size else (),
    )
