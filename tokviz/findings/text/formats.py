"""Rules about what a tokenizer's file leaves open, or leaves to its server."""

from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import Hits, rule
from tokviz.wording import listing


def _guess(checkpoint: Checkpoint) -> Fault | None:
    engine = checkpoint.facts.engine
    return Fault(*engine.guess) if engine and engine.guess else None


@rule("pattern-guessed", "warning", "format")
def pattern_guessed(checkpoint: Checkpoint) -> Fault | None:
    """A `.tiktoken` file has no `pattern`, or a GGUF file names no pre-tokenizer.

    Fix: `pattern`; convert the model anew.
    """
    return _guess(checkpoint)


@rule(
    "pattern-guessed",
    "warning",
    "typed",
    screen=lambda texts: texts.all_if(_guess(texts.checkpoint)),
    spot=lambda _, __, checkpoint: [] if _guess(checkpoint) else None,
)
def split_by_a_guess(batch: Batch, _: Hits) -> Fault | None:
    """The tokenizer's file does not say how to split a text, so a default does it.

    Fix: `pattern`; convert the model anew.
    """
    return _guess(batch.checkpoint)


@rule("server-adds-bos", "warning", "chats")
def server_adds_bos(batch: Batch) -> Fault | None:
    """A GGUF file asks for a BOS that its chat template does not write.

    Fix: `add_special_tokens`.
    """
    facts = batch.checkpoint.facts
    opening = list(facts.frame[0])
    if not (batch.case.chats and facts.engine and facts.engine.frames_chats) or batch.plan.specials:
        return None
    if all(source.ids[: len(opening)] == opening for source in batch.sources):
        return None
    return Fault(
        f"llama.cpp's server puts {listing(batch.checkpoint.tokens(opening))} before this chat.",
        "The file asks for it and the template does not write it, so a trainer that used the template did not see it.",
        fixes=(Fix("Show what the server sends", {"add_special_tokens": True}),),
    )
