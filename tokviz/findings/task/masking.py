"""The rule about a masked model that is given nothing to guess."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.labels.kinds import label_kind
from tokviz.findings.registry import rule

# Of fewer words, a collator that masks may by chance pick all and change none.
_FEW_WORDS = 4


# The rows of a data set often have such labels, which their collator then replaces.
@rule("nothing-masked", "warning", "pasted", tasks=("train",), is_about_the_call=True)
def nothing_masked(batch: Batch) -> Fault | None:
    """A masked model's labels are its ids, and no word is masked.

    Fix: `mlm=True`.
    """
    if (
        batch.checkpoint.head != "MaskedLM"
        or label_kind(batch) != "masked"
        or not (mask := batch.checkpoint.facts.mask)
    ):
        return None
    words = [
        (id, label)
        for row in batch.rows
        for id, label, is_special in zip(row.input_ids, row.labels or (), row.special_tokens_mask, strict=False)
        if not is_special or id == mask.id
    ]
    if len(words) < _FEW_WORDS or any(id != label or id == mask.id for id, label in words):
        return None
    code = "collator = DataCollatorForLanguageModeling(tokenizer, mlm=True)"
    return Fault(
        "No word is masked, and each label is the word that the model sees.",
        "A masked model then only learns to copy, while its loss falls to nothing. mlm=False may be the cause.",
        fixes=(Fix("Mask some words", advice="mlm=False is for models that predict the next token.", code=code),),
        line="labels",
    )
