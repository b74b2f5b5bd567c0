"""The form of a message's content, and finding the one that a template takes."""

from collections.abc import Sequence
from functools import partial

from tokviz.encoding import Batch
from tokviz.encoding.chats.mends import (
    AS_STRINGS,
    Chat,
    Harm,
    Mend,
    best_mends,
    mended,
    printed_lists,
)
from tokviz.encoding.chats.rendering import texts_of
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.wording import listing, quote, sentence_case


def cure(batch: Batch, number: int, mends: Sequence[Mend], harm: Harm) -> tuple[Mend, ...]:
    """Those of the mends with which a chat is rendered better."""
    chat, render = (batch.case.chats or ())[number], partial(texts_of, batch.case, batch.checkpoint)
    return best_mends(chat, mends, render, harm, batch.sources[number].text)


def as_fixes(batch: Batch, mends: Sequence[Mend]) -> tuple[Fix, ...]:
    if not mends:
        return ()
    chats = [mended(chat, *mends) for chat in batch.case.to_dict()["chats"]]
    label = sentence_case(listing(mend.label[0].lower() + mend.label[1:] for mend in mends))
    return (Fix(label, {"chats": chats}, advice="Change each message.", code="\n".join(mend.code for mend in mends)),)


def _printed(chat: Chat, text: str) -> int:
    return text.count("None") + len(printed_lists(chat, text))


@rule("content-not-text", "warning", "chats")
def content_not_text(batch: Batch) -> Fault | None:
    """The template prints a content of null as “None”, or a list of parts with its brackets and keys.

    Fix: each content as a string.
    """
    for number, (chat, source) in enumerate(zip(batch.case.chats or (), batch.sources, strict=True)):
        if all(isinstance(message.get("content"), str) for message in chat):
            continue
        lists = printed_lists(chat, source.text)
        has_none = "None" in source.text and any(message.get("content") is None for message in chat)
        if (lists or has_none) and (mends := cure(batch, number, AS_STRINGS, _printed)):
            return Fault(
                f"The template writes a content of {source.label} as {quote(lists[0] if lists else 'None')}.",
                " ".join(["The model takes that for what was said.", *(mend.advice for mend in mends)]),
                fixes=as_fixes(batch, mends),
            )
    return None
