"""Rules about the prompt in training."""

import re
from collections.abc import Iterator
from dataclasses import replace
from os.path import commonprefix

from tokviz.encoding import Batch, Cells, Row
from tokviz.encoding.chats.grammar import loosely
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.learned import questions_learned
from tokviz.findings.chats.turns import conversations, learn_the_answers, turn_name
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import count, quote

# How many characters to show on each side of a difference.
_CONTEXT = 32
_KEEPING_COLLATOR = """from transformers import DataCollatorForSeq2Seq

collator = DataCollatorForSeq2Seq(tokenizer)  # for labels of your own"""
_KEEP_LABELS = (
    "In TRL, give the data as prompt and completion, or set assistant_only_loss. If you made labels yourself, "
    "transformers' DataCollatorForLanguageModeling overwrites them, and DataCollatorForSeq2Seq keeps them."
)


@rule("prompt-is-trained", "note", "typed", "pasted", tasks=("train",))
def prompt_is_trained(batch: Batch) -> Fault | None:
    """`train` on chats or completions, and the whole text has labels, prompts included.

    Fix: `answer` labels, with a collator that keeps them.
    """
    if not batch.predicts_next or batch.rows[0].labels is None:
        return None
    questions, masks_some = questions_learned(batch)
    if masks_some or (batch.grammar and any(row.turns for row in batch.rows) and not questions):
        return None
    cells = [(number, at, at + 1) for number, row in enumerate(batch.rows) for at in _learned_prompts(batch, row)]
    if not cells:
        return None
    is_plain_text = batch.case.mode == "texts"  # It has no answers to label.
    fix = Fix("Learn only the answers") if is_plain_text else learn_the_answers(batch, "", every=True)
    return Fault(
        f"The prompt is learned too, in {count(len(cells), 'token')}.",
        "The model is trained to write prompts as well as answers, and a long prompt outweighs a short answer.",
        merged(cells),
        (replace(fix, advice=_KEEP_LABELS, code=_KEEPING_COLLATOR),),
        "labels",
    )


def _learned_prompts(batch: Batch, row: Row) -> list[int]:
    replies = (turn for turn in row.turns or () if turn.role == "assistant")
    answers = [range(turn.answer.start, max(turn.answer.stop, turn.whole.stop)) for turn in replies]
    if not row.turns and label_rule(batch.case, batch.checkpoint) != "answer":
        answers = [
            range(run.at + tokens.start - run.first, run.at + tokens.stop - run.first)
            for run in row.runs
            for tokens in batch.sources[run.source].answer_tokens
        ]
    return sorted(set(row.learned(row.real)).difference(*answers)) if any(answers) else []


@rule("prompt-not-a-prefix", ("warning", "note"), "typed", "pasted", tasks=("train",))
def prompt_not_a_prefix(batch: Batch) -> Fault | None:
    """`train`, and the text before the last answer is not what the model is asked with. A note for ids or text."""
    mismatches = list(_mismatches(batch))
    if not mismatches:
        return None
    label, asked, trained, _ = mismatches[0]
    shared = len(commonprefix([asked, trained]))  # noqa: RUF071
    start = max(shared - _CONTEXT, 0)
    asked, trained = (("…" if start else "") + text[start : shared + _CONTEXT] for text in (asked, trained))
    advice = (
        "Write the answers as the prompt leads into them, with reasoning if it opens that. Or set the template's "
        "variables, such as enable_thinking, alike in training and at inference."
    )
    return Fault(
        f"The prompt at inference is not the start of {label}.",
        f"The model is asked with {quote(asked, 100)} and trained on {quote(trained, 100)}, "
        "so it has never seen the text that it must continue.",
        merged(cell for *_, cells in mismatches for cell in cells),
        (Fix("Make the two agree", advice=advice),),
        beside=(("At inference", asked), ("In training", trained)),
        severity="warning" if batch.case.chats else "note",
    )


def _mismatches(batch: Batch) -> Iterator[tuple[str, str, str, list[Cells]]]:
    """An input's name, its prompt at inference, its training text, and the cell at which they part."""
    for number, source in enumerate(batch.sources):
        if source.chat and source.chat.asking is not None and not source.text.startswith(source.chat.asking):
            shared = len(commonprefix([source.chat.asking, source.text]))  # noqa: RUF071
            cells = list(batch.cells(number, source.tokens_in((shared, shared + 1))))
            yield source.label, source.chat.asking, source.text, cells
    prompt = batch.grammar.prompt if batch.grammar and not batch.case.chats else ""
    for number, row in enumerate(batch.rows if prompt else ()):
        for *earlier, last in conversations(row):
            if earlier and earlier[-1].role == "tool" and batch.grammar and batch.grammar.resumes_after_result:
                continue
            text = batch.checkpoint.decode(row.input_ids[last.whole.start : last.whole.stop][: 2 * len(prompt)])
            if last.role == "assistant" and last.closer and not re.search(loosely(prompt), text):
                yield (
                    turn_name(batch, number, last),
                    prompt,
                    text,
                    [(number, last.content.start, last.content.start + 1)],
                )
