"""Rules that a row has the special tokens which the model expects around its text, once."""

import re
from collections.abc import Iterable

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Row
from tokviz.encoding.chats.grammar import Turn
from tokviz.findings.chats.turns import ends_conversation, turn_name, turns_in
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import PlainTexts, no_plain_text
from tokviz.snippets import literal
from tokviz.wording import listing, sentence_case


def _starting_with_bos(texts: PlainTexts) -> Iterable[int]:
    """What follows the BOS of an empty text is another special token, which may be the same."""
    facts = texts.checkpoint.facts
    if facts.opening is None or len(facts.frame[0]) > 1:
        return texts.all_if(facts.opening)
    bos = facts.opening.id
    return [number for number, ids in enumerate(texts.ids) if not ids or ids[0] == bos]


def _ending_in_eos(texts: PlainTexts) -> Iterable[int]:
    closing = texts.checkpoint.facts.frame[1][:1]
    return [number for number in texts.holding(closing) if texts.ids[number][-1] in closing]


def _has(batch: Batch) -> str:
    return "may already have" if batch.given else "already has"


def _one_bos(batch: Batch, bos: str) -> tuple[Fix, ...]:
    """To add no special tokens is right only where each text has all of them already."""
    before, after = map(list, batch.checkpoint.facts.frame)
    none_added = Fix("Add no special tokens", {"add_special_tokens": False})
    if batch.case.chats or all(
        each.ids[len(each.ids) - len(after) :] == after and before[0] in each.ids[:1]
        for each in batch.sources
        if before
    ):
        return (none_added,)
    texts = [re.sub(rf"^(\s*{re.escape(bos)})+", "", text) for text in batch.case.texts or ()]
    if batch.given or batch.case.mode == "words" or texts == list(batch.case.texts or ()):
        code = f"texts = [text.removeprefix({literal(bos)}) for text in texts]" if batch.given else ""
        return (Fix("Take it out of the text", advice=f"Leave {bos} to the tokenizer.", code=code),)
    return (Fix("Take it out of the text", {"texts": texts}),)


@rule("double-bos", "warning", "typed", "pasted", screen=_starting_with_bos)
def double_bos(batch: Batch) -> Fault | None:
    """The tokenizer adds BOS to a text that starts with it.

    Fix: `add_special_tokens=False`, or take it out of the text.
    """
    bos = batch.checkpoint.facts.opening or (batch.checkpoint.facts.bos if batch.given else None)
    if bos is None or (batch.given and bos == batch.checkpoint.facts.pad and not batch.returns_mask):
        return None
    doubled = {
        number: row.real.start
        for number, row in enumerate(batch.rows)
        if [row.input_ids[at] for at in row.real[:2]] == [bos.id] * 2 and row.special_tokens_mask[row.real.start]
    }
    if not doubled or (batch.given and bos == batch.checkpoint.facts.eos and not batch.checkpoint.facts.opening):
        return None
    return Fault(
        f"{sentence_case(listing(map(batch.row_label, doubled)))} {'starts' if len(doubled) == 1 else 'start'} "
        f"with {bos.token} twice.",
        f"The text {_has(batch)} one, and the tokenizer adds another. The model expects one.",
        tuple((number, at, at + 2) for number, at in doubled.items()),
        _one_bos(batch, bos.token),
    )


@rule("double-eos", "warning", "typed", "pasted", "targets", "labels", screen=_ending_in_eos)
def double_eos(batch: Batch) -> Fault | None:
    """The tokenizer adds EOS or SEP to a text that ends in it, or a pasted answer has its end marker twice.

    Fix: take it out of the text.
    """
    facts = batch.checkpoint.facts
    closing = facts.frame[1][:1] or ((facts.eos.id,) if batch.given and facts.eos and facts.pad else ())
    doubled = {n: at for n, row in enumerate(batch.rows) if closing and (at := _doubled(batch, row, closing[0]))}
    if not doubled:
        return _doubled_in_answers(batch) if batch.given else None
    (token,) = batch.checkpoint.tokens([closing[0]])
    given = batch.case.to_dict()
    keys: list[str] = [key for key in ("completions" if batch.case.completions else "texts", "pairs") if key in given]
    changes = {key: [without_ending(text, token) for text in given[key]] for key in keys if not batch.case.answer_spans}
    changes = {key: texts for key, texts in changes.items() if texts != given[key]}
    return Fault(
        f"{sentence_case(listing(map(batch.row_label, doubled)))} {'ends' if len(doubled) == 1 else 'end'} "
        f"in {token} twice.",
        f"The text {_has(batch)} one, and it is added again. The model expects one.",
        tuple((number, at - 1, at + 1) for number, at in doubled.items()),
        (Fix("Take it out of the text", changes, advice="" if changes else f"Add {token} in one place only."),),
    )


def _is_closed_twice(batch: Batch, row: Row, turn: Turn) -> bool:
    """A longer run may be padding. A marker that is also BOS may open the next conversation, but not before a gap."""
    if turn.role != "assistant" or not turn.closer or turn.closer.stop >= turn.whole.stop:
        return False
    checkpoint, at = batch.checkpoint, turn.closer[-1]
    marker, second, *following = row.input_ids[at : min(at + 3, row.real.stop)]
    if second != marker or marker not in checkpoint.stop_ids or following == [marker]:
        return False
    bos, pad = checkpoint.facts.bos, checkpoint.facts.pad
    if not following and (pad is None or pad.id == marker):
        return False
    is_before_a_gap = any(piece.is_blank for piece in pieces(checkpoint, following).values())
    return is_before_a_gap or not (bos and bos.id == marker and ends_conversation(row, turn))


def _doubled_in_answers(batch: Batch) -> Fault | None:
    doubled = [(number, turn) for number, row, turn in turns_in(batch) if _is_closed_twice(batch, row, turn)]
    if not doubled:
        return None
    names = [turn_name(batch, number, turn) for number, turn in doubled]
    return Fault(
        f"{sentence_case(listing(names, 3))} {'has its' if len(names) == 1 else 'have their'} end marker twice.",
        "The message may already have one, and the template adds another. The model expects one.",
        tuple((number, turn.closer[-1], turn.closer[-1] + 2) for number, turn in doubled),
        (Fix("Take it out of the text", advice="Leave the end marker to the chat template."),),
    )


def without_ending(text: str, ending: str) -> str:
    while text.rstrip().endswith(ending):
        text = text.rstrip().removesuffix(ending)
    return text


def _doubled(batch: Batch, row: Row, closing: int) -> int | None:
    """The position of a closing token that follows the text's own."""
    if batch.given:
        tail = [row.input_ids[at] for at in row.real[-2:]]
        # In a pair with an empty text they meet by right, as a decoder's EOS and PAD may.
        is_pair = row.real_ids.count(closing) > 2 or any(row.token_type_ids or ())
        return row.real[-1] if tail == [closing] * 2 and not is_pair else None
    ends = (run.at + run.length for run in row.runs)
    return next((at for at in ends if at in row.real and row.input_ids[at - 1 : at + 1] == [closing] * 2), None)


@rule("missing-special-token", "warning", "typed", "pasted", explained_by=("id-out-of-range",), screen=no_plain_text)
def missing_special_token(batch: Batch) -> Fault | None:
    """A row lacks a token that the tokenizer puts around every text. Typed input needs a task for this.

    Fix: add the special tokens.
    """
    case, checkpoint = batch.case, batch.checkpoint
    is_decoder = checkpoint.kind == "decoder"
    if not batch.given and (case.add_special_tokens is not False or case.task in (None, "inspect") or case.chats):
        return None
    before, after = checkpoint.facts.frame
    # Whether a decoder's text must end in EOS depends on the task, and other rules say so.
    expected = [(0, id) for id in before[:1]] + [(-1, id) for id in after[-1:] if not is_decoder]
    missing = [
        (number, row.real[end], id)
        for number, row in enumerate(batch.rows)
        if len(row.real) > bool(batch.given) and not (is_decoder and _goes_without(batch, row))
        for end, id in expected
        if not _stands_for(batch, row.input_ids[row.real[end]], id)
    ]
    if not missing:
        return None
    is_cut = batch.given and before and all(at > batch.rows[number].real.start for number, at, _ in missing)
    cause = "The ids may have been cut after tokenizing. " if is_cut else ""
    fix = Fix("Add the special tokens", unset=("add_special_tokens",))
    if batch.given:
        advice = "Call the tokenizer itself, and let it truncate. tokenize() and convert_tokens_to_ids() add nothing."
        fix = Fix("Add the special tokens", advice=advice, code="batch = tokenizer(texts, truncation=True)")
    rows = list(dict.fromkeys(number for number, _, _ in missing))
    return Fault(
        f"{sentence_case(listing(map(batch.row_label, rows)))} {'lacks' if len(rows) == 1 else 'lack'} "
        f"{listing(checkpoint.tokens([id for _, _, id in missing]))}.",
        f"{cause}The model saw every text inside its special tokens, and does worse without them.",
        merged((number, at, at + 1) for number, at, _ in missing),
        (fix,),
    )


def _stands_for(batch: Batch, id: int, expected: int) -> bool:
    """A language code has no role, and any other may take its place."""
    facts = batch.checkpoint.facts
    has_role = facts.specials.get(expected) in facts.template_variables.values()
    return id == expected or (not has_role and id in facts.specials)


def _goes_without(batch: Batch, row: Row) -> bool:
    """Whether a decoder's row may lack its BOS: a template leaves it out, or the row is a slice of packed texts."""
    facts, ids = batch.checkpoint.facts, row.real_ids
    template, bos = facts.chat_template or "", facts.specials.get(facts.frame[0][0], "") if facts.frame[0] else ""
    if ids[0] in facts.added and template and "bos_token" not in template and bos not in template:
        return True
    is_full = batch.given and len(ids) == batch.width and len(batch.rows) > 1 and 0 not in map(_least_mask, batch.rows)
    is_packed = not {*facts.frame[0], *batch.checkpoint.stop_ids}.isdisjoint(ids[1:-1])
    return batch.case.task != "generate" and bool(is_full or (is_packed and not template))


def _least_mask(row: Row) -> int:
    return min(row.attention_mask, default=0)
