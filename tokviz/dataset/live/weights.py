"""Whether a live model's embeddings are for this tokenizer's ids, and can learn those that are new."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.checkpoints.facts.model import LiveModel
from tokviz.checkpoints.vocabulary import Agreement, agreement
from tokviz.encoding import Row
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.registry import reports
from tokviz.snippets import literal
from tokviz.wording import listing, quote

# Reserved tokens are often given other names.
_RENAMED_SHARE = 0.02


@dataclass(frozen=True)
class Weights:
    mismatch: Finding | None = None
    # Whether the tokenizer that the model came with could be read.
    is_compared: bool = False
    # New ids whose rows are not trained: in the embeddings, and in the head that writes them.
    unread: frozenset[int] = frozenset()
    unwritten: frozenset[int] = frozenset()
    # What an adapter's config calls those two.
    names: tuple[str, ...] = ()

    def frozen_in(self, row: Row) -> frozenset[int]:
        written = self.unwritten.intersection(row.labels or ()) if self.unwritten else ()
        return (self.unread & row.distinct_ids).union(written) if self.unread or written else frozenset()


def _tokenizer_named(name: str) -> Checkpoint | None:
    with suppress(TokvizError):
        return load(Reference(name)) if name else None
    return None


def weigh(
    model: LiveModel | None, checkpoint: Checkpoint, named: Callable[[str], Checkpoint | None] = _tokenizer_named
) -> Weights:
    """`named` gives the tokenizer that a checkpoint of some name comes with."""
    if model is None:
        return Weights()
    can_learn_all = all(each is None for each in model.trained)
    if model.name == checkpoint.origin.name and can_learn_all:
        return Weights(is_compared=True)
    original = named(model.name)
    mismatch = None
    if original and (found := agreement(checkpoint, original)).clashing > _RENAMED_SHARE * found.shared:
        rows = checkpoint.model and checkpoint.model.rows
        mismatch = _model_mismatch(model.name, found, rows == checkpoint.facts.size != original.facts.size)
    before = None if can_learn_all else original or named(checkpoint.origin.name)
    pad = checkpoint.facts.pad
    new = {id for id in checkpoint.facts.added if before and not before.has_id(id) and not (pad and id == pad.id)}
    unread, unwritten = (frozenset(() if trained is None else new - trained) for trained in model.trained)
    return Weights(mismatch, original is not None, unread, unwritten, tuple(dict.fromkeys(model.tables)))


@reports("model-mismatch", ("warning", "note"), "data set")
def _model_mismatch(name: str, found: Agreement, is_sized_for_it: bool) -> Fault:
    """The ids mean other tokens in the model's own tokenizer. A note where the model was sized for this one.

    Fix: the model's own tokenizer.
    """
    code = f"tokenizer = AutoTokenizer.from_pretrained({literal(name)})"
    return Fault(
        f"The tokenizer is not that of the model, {name}.",
        f"{found} Unless the model is trained from scratch, what it has learned is of no use on these ids.",
        fixes=(Fix("Use the model's own", advice="Tokenize the data again with it.", code=code),),
        severity="note" if is_sized_for_it else "warning",
    )


@reports("new-token-frozen", "warning", "data set")
def new_token_frozen(ids: frozenset[int], weights: Weights, checkpoint: Checkpoint) -> Fault:
    """The rows hold an added token whose embedding is not trained, as under LoRA.

    Fix: train the embeddings too.
    """
    part, harm = ("embedding", "what it means") if ids & weights.unread else ("row in the output layer", "to write it")
    fix = Fix(
        "Train the embeddings too",
        advice="Name them in the adapter's config. Without an adapter, set their requires_grad.",
        code=f"config.modules_to_save = {literal(list(weights.names))}",
    )
    return Fault(
        f"The {part} of the added {listing(map(quote, checkpoint.tokens(sorted(ids))))} is frozen.",
        f"The model came without that token, so the row stays untrained, and the model can hardly learn {harm}.",
        fixes=(fix,),
    )
