"""The rule that image tokens are not learned."""

from tokviz.encoding import IGNORED, Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import token_labels
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.findings.screens import all_in_training
from tokviz.wording import count, quote


@rule("image-tokens-learned", "warning", "typed", "pasted", screen=all_in_training, after=("image-tokens-mismatch",))
def image_tokens_learned(batch: Batch) -> Fault | None:
    """Image tokens have labels, as when the labels are a copy of the ids.

    Fix: -100 on them.
    """
    image_id = batch.checkpoint.image_id
    if image_id is None or not batch.predicts_next or (table := token_labels(batch)) is None:
        return None
    learned = [(number, at) for number, row in enumerate(batch.rows) for at in row.learned(row.real)]
    cells = [(number, at, at + 1) for number, at in learned if table[number][at] == image_id]
    if not cells:
        return None
    advice = (
        "Mask them in the collator. TRL's copies the ids into the labels, unless the rows are a prompt and a "
        "completion, or assistant_only_loss is set."
    )
    changes: dict[str, object] = {}
    if batch.given:
        changes.update(with_fields(batch, labels=[[IGNORED if id == image_id else id for id in row] for row in table]))
    code = f'batch["labels"][batch["labels"] == {image_id}] = -100'
    fixes = [Fix("Mask the image tokens", changes, advice=advice, code=code)]
    if (batch.case.chats or batch.case.completions) and batch.case.label_rule != "answer":
        fixes.insert(0, Fix("Learn only the answers", {"label_rule": "answer"}))
    return Fault(
        f"The image token {quote(batch.checkpoint.tokens([image_id])[0])} is {len(cells):,} of the "
        f"{count(len(learned), 'label')}.",
        "It only holds a place for the picture, and the model is never to write it. So that share of the loss teaches "
        "nothing, and the words count for less.",
        merged(cells),
        tuple(fixes),
        "labels",
    )
