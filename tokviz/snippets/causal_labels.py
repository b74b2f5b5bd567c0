"""The lines that add a decoder's labels to `batch`."""

from tokviz.encoding import Batch, Source
from tokviz.encoding.labels import label_rule
from tokviz.snippets.input_lines import render_call
from tokviz.snippets.literals import literal
from tokviz.snippets.task_labels import rows_and_samples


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
    if chat and chat.generated is not None and not any(source.appended for source in batch.sources):
        return [
            "# The template's {% generation %} blocks say which tokens are the assistant's.",
            "def assistant_spans(chat):",
            f"    marked = {render_call(case, 'chat', 4, return_dict=True, return_assistant_tokens_mask=True)}",
            '    return [span for span, on in zip(marked.encodings[0].offsets, marked["assistant_masks"]) if on]',
            "",
            "answers = [assistant_spans(chat) for chat in chats]",
        ]
    messages = (message for each in case.chats or () for message in each if message["role"] == "assistant")
    are_strings = all(isinstance(content := message.get("content"), str) and content.strip() for message in messages)
    if chat and are_strings and all(_marks_suffice(source, chat.turn_end or "") for source in batch.sources):
        return _marking_lines(batch, chat.turn_end or "")
    spans = [[list(span) for span in source.answers] for source in batch.sources]
    return [
        "# The characters of each input's answers, as they stand in these very texts.",
        f"answers = {literal(spans)}",
    ]


def _marks_suffice(source: Source, turn_end: str) -> bool:
    """Whether each answer is one plain string that the template writes once, with its closing marker right after."""
    chat = source.chat
    if chat is None or chat.generated is not None or not chat.found_by_marks or source.appended:
        return False
    parts = [part for part in chat.parts if chat.roles[part.message] == "assistant"]
    if [part.spans for part in parts] != [(turn.content,) for turn in chat.turns] or any(p.is_reasoning for p in parts):
        return False
    ends = ((turn.content[1], turn.closer) for turn in chat.turns)
    return all(closer == ((end, end + len(turn_end)) if turn_end else None) for end, closer in ends)


def _marking_lines(batch: Batch, turn_end: str) -> list[str]:
    return [
        "# Render each chat again with marks around the answers, and see where the marks land.",
        "def assistant_spans(chat):",
        '    opening, closing = "\\ufdd0", "\\ufdd2"',
        "    marked = [dict(message) for message in chat]",
        "    for message in marked:",
        '        if message["role"] == "assistant":',
        '            core = message["content"].strip()',
        '            message["content"] = message["content"].replace(core, opening + core + closing, 1)',
        f"    text = {render_call(batch.case, 'marked', 4)}",
        "    spans = []",
        "    while opening in text:",
        "        first, last = text.index(opening), text.index(closing) - 1",
        '        text = text.replace(opening, "", 1).replace(closing, "", 1)',
        f"        spans.append((first, last + len({literal(turn_end)})))",
        "    return spans",
        "",
        "answers = [assistant_spans(chat) for chat in chats]",
    ]
