"""The rule about a prompt that is learned along with its answer."""

from dataclasses import replace

from tokviz.encoding import Batch, Row
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.learned import questions_learned
from tokviz.findings.chats.turns import learn_the_answers
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import count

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
    code = "collator = DataCollatorForSeq2Seq(tokenizer)  # for labels of your own"
    return Fault(
        f"The prompt is learned too, in {count(len(cells), 'token')}.",
        "The model is trained to write prompts as well as answers, and a long prompt outweighs a short answer.",
        merged(cells),
        (replace(fix, advice=_KEEP_LABELS, code=code),),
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
