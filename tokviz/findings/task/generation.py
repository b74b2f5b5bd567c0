"""Rules about a prompt that a decoder is to continue."""

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Row
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.settings.refusals import cut_to
from tokviz.findings.text.frame import without_ending
from tokviz.wording import count, listing, sentence_case


@rule("prompt-ends-in-eos", "warning", "typed", "pasted", tasks=("generate",), after=("right-padded-generation",))
def prompt_ends_in_eos(batch: Batch) -> Fault | None:
    """`generate` on a decoder, and a prompt ends in EOS.

    Fix: drop it.
    """
    facts = batch.checkpoint.facts
    if batch.checkpoint.kind != "decoder" or facts.eos is None:
        return None
    eos = facts.eos
    # GPT-2's BOS is its EOS, and alone it asks for a new text on purpose.
    shortest = 2 if facts.bos and facts.bos.id == eos.id else 1
    ended = {
        n: row
        for n, row in enumerate(batch.rows)
        if len(row.real) >= shortest and row.input_ids[row.real[-1]] == eos.id
    }
    if not ended:
        return None
    return Fault(
        f"{sentence_case(listing(map(batch.row_label, ended)))} {'ends' if len(ended) == 1 else 'end'} in {eos.token}.",
        "To the model the text is over, so it starts an unrelated one instead of continuing.",
        tuple((number, row.real.stop - 1, row.real.stop) for number, row in ended.items()),
        _drop_eos(batch, list(ended.values()), eos.token),
    )


def _drop_eos(batch: Batch, rows: list[Row], eos: str) -> tuple[Fix, ...]:
    case = batch.case
    if batch.given:
        return (Fix("Drop the EOS", advice="Do not end a prompt in EOS, and check that the tokenizer adds none."),)
    changes: dict[str, object] = {}
    if any(row.special_tokens_mask[row.real[-1]] for row in rows):
        changes["add_special_tokens"] = False
    for key in ("texts", "pairs", "completions"):
        texts = getattr(case, key) or ()
        if any(text.rstrip().endswith(eos) for text in texts):
            changes[key] = shorter = [without_ending(text, eos) for text in texts]
            if key == "pairs" and case.answer_spans:
                spans = zip(case.answer_spans, shorter, strict=True)
                changes["answer_spans"] = [[min(edge, len(text)) for edge in span] for span, text in spans]
    unset = ("append_eos",) if case.append_eos else ()
    return (Fix("Drop the EOS", changes, unset),) if changes or unset else ()


@rule("prompt-ends-in-space", "warning", "typed", "pasted", tasks=("generate",))
def prompt_ends_in_space(batch: Batch) -> Fault | None:
    """`generate` on a decoder, and a prompt ends in a lone space token.

    Fix: strip it.
    """
    checkpoint = batch.checkpoint
    last = {number: row.input_ids[row.real[-1]] for number, row in enumerate(batch.rows) if len(row.real) > 1}
    piece = pieces(checkpoint, last.values())
    spaced = [number for number, id in last.items() if piece[id].text == " " and not _is_the_templates(batch, number)]
    if checkpoint.kind != "decoder" or not spaced or last[spaced[0]] in checkpoint.plain_ids(["a the"])[0]:
        return None
    key = "completions" if batch.case.completions else "pairs" if batch.case.pairs else "texts"
    texts = getattr(batch.case, key) or ()
    stripped = [text.rstrip(" ") for text in texts]
    fix = Fix("Strip the space", {key: stripped})
    if stripped == list(texts) or batch.case.answer_spans:
        code = 'texts = [text.rstrip(" ") for text in texts]' if batch.given else ""
        fix = Fix("Strip the space", advice="End each prompt with its last word.", code=code)
    names = list(map(batch.row_label, spaced))
    return Fault(
        f"{sentence_case(listing(names))} {'ends' if len(names) == 1 else 'end'} in a lone space token.",
        "This tokenizer puts a space on the word after it, so the model has seldom seen a word follow that token, "
        "and may go on with a number or something odd.",
        tuple((number, batch.rows[number].real.stop - 1, batch.rows[number].real.stop) for number in spaced),
        (fix,),
    )


def _is_the_templates(batch: Batch, number: int) -> bool:
    """Whether the row ends with a generation prompt, as its template wrote it."""
    source = batch.sources[batch.rows[number].runs[-1].source]
    if source.chat:
        return bool(batch.case.add_generation_prompt)
    return bool(batch.grammar and batch.grammar.prompt.strip() and source.text.endswith(batch.grammar.prompt))


@rule("empty-prompt", "warning", "typed", "pasted", tasks=("generate",))
def empty_prompt(batch: Batch) -> Fault | None:
    """`generate` on a decoder, and a row has no real token."""
    empty = [number for number, row in enumerate(batch.rows) if not row.real]
    if batch.checkpoint.kind != "decoder" or not empty:
        return None
    return Fault(
        f"There is no token to continue in {listing(map(batch.row_label, empty))}.",
        "The model raises on such a row, or writes from padding alone. Give it a text, or BOS to start from nothing.",
        merged((number, 0, len(batch.rows[number])) for number in empty),
    )


@rule("no-room-to-reply", "warning", "typed", "pasted", tasks=("generate",), after=("right-padded-generation",))
def no_room_to_reply(batch: Batch) -> Fault | None:
    """The width plus `max_new_tokens` is more than the model's positions.

    Fix: cut from the left.
    """
    limit, wanted = batch.checkpoint.limit, batch.case.max_new_tokens
    wanted = 20 if wanted is None else wanted
    if batch.checkpoint.kind != "decoder" or limit is None or wanted == 0 or batch.width + wanted <= limit:
        return None
    room = max(limit - batch.width, 0)
    fixes = []
    if changes := cut_to(batch, limit - wanted):
        fixes.append(Fix(f"Keep the last {changes['max_length']:,}", changes | {"truncation_side": "left"}))
    if room:
        fixes.append(Fix(f"Set max_new_tokens to {room:,}", {"max_new_tokens": room}))
    start = max(limit - wanted, 0)
    return Fault(
        f"The reply has room for {count(room, 'token')}, not {wanted:,}.",
        f"The batch is {batch.width:,} wide, padding included, and the model has {count(limit, 'position')}.",
        tuple((number, start, len(row)) for number, row in enumerate(batch.rows) if len(row) > start),
        tuple(fixes),
    )
