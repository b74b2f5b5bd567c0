"""Rules that say how far tokviz could derive turns and answers from a template."""

from tokviz.encoding import Batch
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.turns import MEND_THE_MARKS
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.snippets.causal_labels import answer_span_lines
from tokviz.wording import listing


@rule("no-assistant-mask", "warning", "chats", tasks=("train",), is_about_the_call=True)
def no_assistant_mask(batch: Batch) -> Fault | None:
    """`answer` labels on a template with no `{% generation %}`.

    Fix: the code that derives them.
    """
    chats = [source.chat for source in batch.sources if source.chat and source.chat.knows_answers]
    if label_rule(batch.case, batch.checkpoint) != "answer" or not chats or chats[0].generated is not None:
        return None
    how = "how the template opens and closes the assistant's turn"
    if any(chat.added is not None for chat in chats):
        how = "two renders for each answer: what it adds to the prompt that asks for it"
    fix = Fix(
        "Derive the spans",
        advice="This finds each answer's characters. The Python tab has the whole script, down to the labels.",
        code="\n".join(answer_span_lines(batch)),
    )
    return Fault(
        "The template has no {% generation %} block, so the library's assistant_masks are all zeros.",
        f"The labels here are derived from {how}.",
        fixes=(fix,),
    )


@rule("answers-unknown", "warning", "chats", tasks=("train",))
def answers_unknown(batch: Batch) -> Fault | None:
    """`answer` labels, and neither the turns nor two renders show where a chat's answers are.

    Fix: `{% generation %}` in the template.
    """
    names = [source.label for source in batch.sources if source.chat and not source.chat.knows_answers]
    if not names or label_rule(batch.case, batch.checkpoint) != "answer":
        return None
    return Fault(
        f"tokviz cannot find the answers of {listing(names)}, so it gives them no labels.",
        "The template has no {% generation %} block, its turns cannot be told apart, and rendering the chat up to "
        "each answer does not show where that stands in the whole.",
        fixes=(MEND_THE_MARKS, Fix("Learn the whole text", {"label_rule": "mask"})),
        line="labels",
    )


@rule("turns-unknown", "note", "chats", "pasted", tasks=("train",))
def turns_unknown(batch: Batch) -> Fault | None:
    """`train` with a template whose turns cannot be told apart in its output."""
    has_template = batch.case.chats or (
        batch.given and (batch.case.chat_template or batch.checkpoint.facts.chat_template)
    )
    is_split = batch.grammar and all(source.chat.grammar for source in batch.sources if source.chat)
    if not batch.predicts_next or not has_template or is_split:
        return None
    return Fault(
        "tokviz cannot tell where this template's turns begin and end.",
        "So it makes no claim about which turns are learned, or whether they are whole.",
    )
