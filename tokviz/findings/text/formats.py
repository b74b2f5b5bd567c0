"""Rules about what a tokenizer's file leaves open, or leaves to its server."""

from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.registry import rule
from tokviz.wording import listing


def pattern_guessed(checkpoint: Checkpoint) -> Finding | None:
    """A `.tiktoken` file has no `pattern`, or a GGUF file names no pre-tokenizer, so a default splits the text.

    Fix: `pattern`; convert the model anew.
    """
    engine = checkpoint.facts.engine
    return Finding("pattern-guessed", "warning", *engine.guess) if engine and engine.guess else None


@rule("typed")
def split_by_a_guess(batch: Batch) -> Finding | None:
    return pattern_guessed(batch.checkpoint)


@rule("typed")
def server_adds_bos(batch: Batch) -> Finding | None:
    """A GGUF file asks for a BOS that its chat template does not write.

    Fix: `add_special_tokens`.
    """
    facts = batch.checkpoint.facts
    opening = list(facts.frame[0])
    if not (batch.case.chats and facts.engine and facts.engine.frames_chats) or batch.plan.specials:
        return None
    if all(source.ids[: len(opening)] == opening for source in batch.sources):
        return None
    return Finding(
        "server-adds-bos",
        "warning",
        f"llama.cpp's server puts {listing(batch.checkpoint.tokens(opening))} before this chat.",
        "The file asks for it and the template does not write it, so a trainer that used the template did not see it.",
        fixes=(Fix("Show what the server sends", {"add_special_tokens": True}),),
    )
