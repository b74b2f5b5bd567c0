"""The rule about a prompt that is learned along with its answer."""

from tokviz.case import Case
from tokviz.encoding import IGNORED, Batch, Cells
from tokviz.encoding.chats.rendering import render_chats
from tokviz.encoding.labels import label_rule
from tokviz.errors import TokvizError
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import count

_KEEP_LABELS = (
    "DataCollatorForLanguageModeling overwrites labels that you made, so that the prompt is learned again. "
    "DataCollatorForSeq2Seq keeps them, on a decoder too."
)


@rule("typed", "pasted")
def prompt_is_trained(batch: Batch) -> Finding | None:
    """`train` on chats or completions, and the prompt has labels.

    Fix: `answer` labels, with a collator that keeps them.
    """
    if batch.case.task != "train" or not batch.predicts_next or batch.rows[0].labels is None:
        return None
    prompts = _pasted_prompts(batch) if batch.given else _prompts(batch)
    cells = [
        (number, at, at + 1)
        for number, start, stop in prompts
        for at, label in enumerate((batch.rows[number].labels or [])[start:stop], start)
        if at and label != IGNORED
    ]
    if not cells:
        return None
    code = "collator = DataCollatorForSeq2Seq(tokenizer)"
    return Finding(
        "prompt-is-trained",
        "note",
        f"The prompt is learned too, in {count(len(cells), 'token')}.",
        "The model is trained to write prompts as well as answers, and a long prompt outweighs a short answer.",
        merged(cells),
        (Fix("Learn only the answers", {"label_rule": "answer"}, advice=_KEEP_LABELS, code=code),),
        "labels",
    )


def _prompts(batch: Batch) -> list[Cells]:
    """The cells before the first answer of each input."""
    if label_rule(batch.case, batch.checkpoint) == "answer":
        return []
    return [
        (number, run.at, run.at + max(min(run.length, tokens.start - run.first), 0))
        for index, source in enumerate(batch.sources)
        for tokens in [tokens for tokens in source.answer_tokens if tokens][:1]
        for number, run in batch.placements[index]
    ]


def _pasted_prompts(batch: Batch) -> list[Cells]:
    """In pasted ids, a prompt is what comes before the template's opening of an assistant's turn."""
    if not batch.checkpoint.facts.chat_template:
        return []
    probe = Case(checkpoint=batch.case.checkpoint, chats=(({"role": "user", "content": "Hi"},),))
    try:
        (opening,) = batch.checkpoint.plain_ids([render_chats(probe, batch.checkpoint)[0].generation_prompt.strip()])
    except TokvizError:
        return []
    prompts = []
    for number, row in enumerate(batch.rows if opening else ()):
        ids = row.input_ids
        found = (at for at in row.real if ids[at] == opening[0] and ids[at : at + len(opening)] == opening)
        prompts.append((number, row.real.start, next(found, row.real.start)))
    return prompts
