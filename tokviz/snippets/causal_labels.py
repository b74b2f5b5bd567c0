"""The lines that add a decoder's labels to `batch`."""

import inspect
import re
from collections.abc import Iterable

from tokviz.case import Case
from tokviz.encoding import Batch, Source
from tokviz.encoding.chats.grammar import Grammar
from tokviz.encoding.labels import label_rule
from tokviz.snippets.input_lines import render_call
from tokviz.snippets.literals import literal
from tokviz.snippets.task_labels import rows_and_samples
from tokviz.template_worker import answer_spans


def causal_label_lines(batch: Batch, padded: bool = True) -> list[str]:
    """With `padded` false, the lines are for a call that leaves the padding to a collator."""
    rule = label_rule(batch.case, batch.checkpoint)
    if rule is None:
        return []
    if rule == "answer":
        return _answer_lines(batch)
    if rule == "pad-id":
        return [
            "# The labels of DataCollatorForLanguageModeling(mlm=False): -100 on every PAD id.",
            'batch["labels"] = [',
            "    [-100 if id == tokenizer.pad_token_id else int(id) for id in ids]",
            '    for ids in batch["input_ids"]',
            "]",
        ]
    if not padded:
        return ['batch["labels"] = [list(ids) for ids in batch["input_ids"]]']
    masks = 'batch["attention_mask"]' if batch.returns_mask else "(row.attention_mask for row in batch.encodings)"
    return [
        "# Labels by the mask: -100 on padding alone.",
        'batch["labels"] = [',
        "    [int(id) if seen else -100 for id, seen in zip(ids, mask)]",
        f'    for ids, mask in zip(batch["input_ids"], {masks})',
        "]",
    ]


def _answer_lines(batch: Batch) -> list[str]:
    return [
        "",
        *answer_span_lines(batch),
        "# A token is learned if its characters overlap an answer.",
        'batch["labels"] = [',
        "    [",
        "        id if any(start < last and end > first for first, last in answers[sample]) else -100",
        "        for id, (start, end) in zip(row.ids, row.offsets)",
        "    ]",
        f"    for row, sample in {rows_and_samples(batch, 'answers')}",
        "]",
    ]


def answer_span_lines(batch: Batch) -> list[str]:
    """Lines that leave, in `answers`, the ranges of characters that are each input's answers."""
    case, chat = batch.case, batch.sources[0].chat
    if case.completions:
        return ["answers = [[(len(prompt), len(text))] for prompt, text in zip(prompts, texts)]"]
    is_as_rendered = all(source.chat and source.answers == source.chat.answers for source in batch.sources)
    is_as_rendered &= not any(source.appended for source in batch.sources)
    if chat and is_as_rendered and all(source.chat and source.chat.added is not None for source in batch.sources):
        return _rendering_lines(case, chat.end_marker)
    if chat and is_as_rendered and chat.generated is not None:
        return [
            "# The template's {% generation %} blocks say which tokens are the assistant's.",
            "def assistant_spans(chat):",
            f"    marked = {render_call(case, 'chat', 4, return_dict=True, return_assistant_tokens_mask=True)}",
            '    return [span for span, on in zip(marked.encodings[0].offsets, marked["assistant_masks"]) if on]',
            "",
            "answers = [assistant_spans(chat) for chat in chats]",
        ]
    pattern = answer_pattern(chat.grammar) if chat and chat.grammar else None
    if pattern and all(_finds_answers(pattern, source) for source in batch.sources):
        return [
            "import re",
            "",
            "# An answer runs from the end of the assistant's header through the marker that closes its turn.",
            f"answer = re.compile({literal(pattern)}, re.DOTALL)",
            "answers = [[found.span(1) for found in answer.finditer(text)] for text in texts]",
        ]
    spans = [[list(span) for span in source.answers] for source in batch.sources]
    is_known = all(source.chat.knows_answers for source in batch.sources if source.chat)
    return [
        "# The characters of each input's answers, as they stand in these very texts.",
        *([] if is_known else ["# Where a list is empty, they could not be found: fill it in."]),
        f"answers = {literal(spans)}",
    ]


def _rendering_lines(case: Case, end: str) -> list[str]:
    variables = {
        key: value for key, value in (case.chat_template_kwargs or {}).items() if key != "continue_final_message"
    }
    bare = case.model_copy(update={"add_generation_prompt": None, "chat_template_kwargs": variables})
    return [
        "import re",
        "from collections.abc import Callable",
        "from os.path import commonprefix",
        "from typing import Any",
        "",
        "def render(messages, prompt):",
        f"    return {render_call(bare, 'messages, add_generation_prompt=prompt', 4)}",
        "",
        re.sub(r" +# noqa.*", "", inspect.getsource(answer_spans)),
        f"answers = [answer_spans(render, chat, text, {literal(end)}) for chat, text in zip(chats, texts)]",
    ]


def answer_pattern(grammar: Grammar) -> str:
    answering = [opener for opener in grammar.openers if opener.role == "assistant"]
    headers = [grammar.prompt, *(opener.header for opener in answering if not opener.follows)]
    headers += [opener.key + prompt for opener in answering if opener.follows for prompt in (grammar.prompt, "")]
    closers = list(grammar.closers["assistant"])
    if grammar.ends_by_next_opener:
        closers += [opener.key for opener in grammar.openers if opener.role in ("user", "tool")]
    # Reasoning may be closed like a turn, and the assistant's turn then goes on.
    goes_on = f"(?!{_one_of(opener.key for opener in answering if not opener.follows)})" if grammar.reopens else ""
    return f"(?:{_one_of(headers)})(.*?(?:(?:{_one_of(closers)}){goes_on}|\\Z))"


def _one_of(texts: Iterable[str]) -> str:
    ordered = sorted(set(filter(None, texts)), key=lambda text: (-len(text), text))
    return "|".join(re.escape(text).replace("\\\n", "\n") for text in ordered)


def _finds_answers(pattern: str, source: Source) -> bool:
    """Whether the pattern gives these very labels. A marker inside a message can mislead it."""
    spans = (found.span(1) for found in re.finditer(pattern, source.text, re.DOTALL))
    found = {token for span in spans for token in source.tokens_in(span)}
    return found == {token for tokens in source.answer_tokens for token in tokens}
