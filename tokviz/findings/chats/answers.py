"""Rules about the answer that follows a prompt."""

from bisect import bisect_left
from os.path import commonprefix
from typing import Any, NamedTuple

from tokviz.case import Span
from tokviz.case.trainers import ANSWER_MASKS
from tokviz.encoding import IGNORED, Batch, Source
from tokviz.encoding.chats.probes import GENERATION_TAG
from tokviz.encoding.chats.rendering import template_of
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.messages import idle_by_role
from tokviz.findings.chats.turns import (
    MEND_THE_MARKS,
    conversations,
    is_cut_answer,
    learn_the_answers,
    mask_of,
    turn_name,
)
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import no_plain_text
from tokviz.findings.settings.length import fitting_fix
from tokviz.wording import count, listing, quote, sentence_case


@rule(
    "answer-truncated",
    "warning",
    "typed",
    "pasted",
    explained_by=("chosen-equals-rejected",),
    after=("wrong-turn-learned",),
    screen=no_plain_text,
)
def answer_truncated(batch: Batch) -> Fault | None:
    """Truncation cuts into the answer, its end marker, or the generation prompt. In pasted ids, this needs `train`.

    Fix: the length that fits; drop the oldest turns.
    """
    if not (batch.case.completions or batch.case.chats):
        return _ends_inside_answer(batch)
    losses = {number: lost for number, source in enumerate(batch.sources) if (lost := _lost_ending(batch, number))}
    if not losses:
        return None
    number, (what, tokens, is_gone) = next(iter(losses.items()))
    harm = "It gets a broken ending."
    if batch.case.task == "train":
        harm = "Nothing of that answer is left to learn." if is_gone else "It learns an answer that never ends."
    fixes = [*fitting_fix(batch), *_drop_turns(batch)]
    if batch.plan.truncation_side == "right":
        fixes.append(Fix("Cut from the left", {"truncation_side": "left"}))
    more = f" The same holds for {count(len(losses) - 1, 'other input')}." if len(losses) > 1 else ""
    return Fault(
        f"Truncation cuts into {what} of {batch.sources[number].label}.",
        f"The model loses {count(tokens, 'token')} of it. {harm}{more}",
        merged(cell for n in losses for first, stop in batch.cut(n) for cell in batch.cells(n, (first - 1, stop))),
        tuple(fixes),
    )


def _ends_inside_answer(batch: Batch) -> Fault | None:
    cut = [
        (number, last)
        for number, row in enumerate(batch.rows if batch.case.task == "train" and not batch.plan.windows else ())
        for *_, last in conversations(row)
        if is_cut_answer(batch, row, last) and (row.labels is None or row.learned(last.answer))
    ]
    if not cut:
        return None
    advice = "Raise max_length, or drop the rows that do not fit. If nothing was cut, end each answer with its marker."
    return Fault(
        f"{sentence_case(listing((turn_name(batch, *each) for each in cut), 3))} "
        f"{'is' if len(cut) == 1 else 'are'} cut off before the end marker.",
        "Truncation may have done this. The model learns an answer that never ends.",
        tuple((number, turn.content.stop - 1, turn.content.stop) for number, turn in cut),
        (*(() if batch.given else fitting_fix(batch)), Fix("Make room for the answer", advice=advice)),
    )


class _Ending(NamedTuple):
    name: str
    span: Span
    is_answer: bool = False


def _endings(source: Source, batch: Batch) -> list[_Ending]:
    """The stretches at the end of an input that must survive truncation."""
    chat = source.chat
    if chat is None:
        return [_Ending("the answer", (source.answers[0][0], len(source.text)), is_answer=True)]
    end = len(chat.text)
    endings = [_Ending("the closing EOS", (end, len(source.text)))] if source.appended else []
    if batch.case.add_generation_prompt and chat.generation_prompt:
        return [_Ending("the generation prompt", (end - len(chat.generation_prompt), end)), *endings]
    if batch.case.task == "train" and chat.answers and chat.answers[-1] not in source.answers:  # It has no weight.
        return [*(_Ending("the last answer", span, is_answer=True) for span in source.answers[-1:]), *endings]
    for turn in chat.replies[-1:]:
        answer = _Ending("the last answer", (turn.content.start, turn.content.stop), is_answer=True)
        closing = [_Ending("the end marker of the last answer", (turn.closer.start, turn.stop))] if turn.closer else []
        return [answer, *closing, *endings]
    return [*(_Ending("the last answer", span, is_answer=True) for span in chat.answers[-1:]), *endings]


def _lost_ending(batch: Batch, number: int) -> tuple[str, int, bool] | None:
    """What is cut, by how many tokens, and whether that is all of an answer."""
    source, cut = batch.sources[number], batch.cut(number)
    for what, span, is_answer in _endings(source, batch) if cut else ():
        tokens = source.tokens_in(span)
        if lost := sum(len(range(max(first, tokens.start), min(stop, tokens.stop))) for first, stop in cut):
            return what, lost, is_answer and lost == len(tokens)
    return None


def _drop_turns(batch: Batch) -> list[Fix]:
    """Dropping each chat's oldest exchanges, if that makes every chat fit. A system message stays."""
    room, chats = batch.plan.room, batch.case.to_dict().get("chats")
    if not chats or not room:
        return []
    shortened = [_shortened(chat, source, room) for chat, source in zip(chats, batch.sources, strict=True)]
    return [] if None in shortened else [Fix("Drop the oldest turns", {"chats": shortened})]


def _shortened(chat: list[dict[str, Any]], source: Source, room: int) -> list[dict[str, Any]] | None:
    if len(source.ids) <= room:
        return chat
    assert source.chat
    starts: dict[int, int] = {}
    for part in source.chat.parts:
        if part.spans and chat[part.message]["role"] == "user":
            starts.setdefault(part.message, source.tokens_in(part.spans[0]).start)
    users, tokens = list(starts), list(starts.values())
    keep = bisect_left(tokens, tokens[0] + len(source.ids) - room) if users else 0
    return chat[: users[0]] + chat[users[keep] :] if keep < len(users) else None


@rule("boundary-merge", "warning", "completions")
def boundary_merge(batch: Batch) -> Fault | None:
    """A prompt's ids are no prefix of the joined ids.

    Fix: move the space.
    """
    merges = {
        number: len(commonprefix([source.prompt_ids, source.ids]))  # noqa: RUF071
        for number, source in enumerate(batch.sources)
        if source.prompt_ids is not None and source.ids[: len(source.prompt_ids)] != source.prompt_ids
    }
    if not merges:
        return None
    number, token = next(iter(merges.items()))
    source = batch.sources[number]
    alone, joined = (
        " ".join(map(quote, batch.checkpoint.tokens(ids)))
        for ids in ((source.prompt_ids or [])[token : token + 3], source.ids[token : token + 1])
    )
    return Fault(
        f"In {listing(batch.sources[n].label for n in merges)} the end of the prompt merges with the answer.",
        f"Alone, the prompt ends in {alone}; joined, it has {joined} there. "
        "So the model is trained on other tokens than it is later prompted with.",
        merged(cell for n, at in merges.items() for cell in batch.cells(n, [at])),
        (_move_space(batch, list(merges)),),
    )


def _move_space(batch: Batch, numbers: list[int]) -> Fix:
    texts, completions = list(batch.case.texts or ()), list(batch.case.completions or ())
    for number in numbers:
        prompt = texts[number].rstrip()
        texts[number], completions[number] = prompt, texts[number][len(prompt) :] + completions[number]
    if texts != list(batch.case.texts or ()):
        return Fix("Move the space to the answer", {"texts": texts, "completions": completions})
    return Fix("Separate them", advice="End the prompt at the end of a word, and begin the answer with a space.")


@rule(
    "nothing-to-learn",
    "error",
    "typed",
    "pasted",
    "labels",
    tasks=("train",),
    after=("no-pad-token", "impossible-settings", "shape-mismatch", "ragged-labels"),
)
def nothing_to_learn(batch: Batch) -> Fault | None:
    """`train`, and all of a row's labels after the first are -100.

    Fix: depends on the cause, which it names.
    """
    if batch.rows[0].labels is None:
        return None
    # A decoder never predicts its first token. An encoder's masking may skip a short row by chance.
    skipped = int(batch.predicts_next)
    idle = [n for n, row in enumerate(batch.rows) if set((row.labels or [])[skipped:]) <= {IGNORED}]
    idle = sorted(set(idle) - idle_by_role(batch) - _unlabelled(batch)) if idle else []
    if not idle or (not skipped and len(idle) < len(batch.rows)):
        return None
    cause, fixes = _why_idle(batch, idle[0])
    return Fault(
        f"{sentence_case(listing(map(batch.row_label, idle)))} {'has' if len(idle) == 1 else 'have'} nothing to learn.",
        f"{cause} A batch of such rows has a loss of NaN.",
        merged((number, 0, len(batch.rows[number])) for number in idle),
        fixes,
        "labels",
    )


def _unlabelled(batch: Batch) -> set[int]:
    """The rows whose answers tokviz could not find, which has its own finding."""
    chats = (batch.sources[row.sample].chat if batch.case.chats else None for row in batch.rows)
    return {number for number, chat in enumerate(chats) if chat and not chat.knows_answers}


def _why_pasted_is_idle(batch: Batch, number: int) -> tuple[str, tuple[Fix, ...]]:
    row = batch.rows[number]
    has_answer = any(turn.role == "assistant" and turn.answer for turn in row.turns or ())
    has_template = batch.case.chat_template or batch.checkpoint.facts.chat_template
    lacks_block = has_template and not GENERATION_TAG.search(template_of(batch.case, batch.checkpoint))
    masks = {name: mask_of(batch, number, name) for name in ANSWER_MASKS}
    zeros = next((name for name, mask in masks.items() if mask and not any(mask)), None)
    seen = f"Its {zeros} is all zeros" if zeros else "Every label is -100"
    advice = MEND_THE_MARKS.advice if lacks_block else "Label each answer through its end marker."
    fixes = (learn_the_answers(batch, advice, every=True),) if has_answer else ()
    if zeros == "assistant_masks" and lacks_block:
        return f"{seen}, because the template has no {{% generation %}} block.", fixes or (MEND_THE_MARKS,)
    if has_answer:
        cause = "The marker that opens it may never have matched the ids."
        if zeros == "assistant_masks":
            cause = "The template that made it may have no {% generation %} block."
        elif lacks_block and not zeros:
            cause += " Or they may come from assistant_masks, which needs a {% generation %} block in the template."
        return f"{seen}, though the row has an answer. {cause}", fixes
    if len(row.real) == batch.width and batch.checkpoint.stop_ids.isdisjoint(row.input_ids[at] for at in row.real[-2:]):
        return f"{seen}, and the row is full and has no EOS, so its answer may have been cut off.", ()
    return f"{seen}. The row may have no answer, or the marker that opens it may never have matched the ids.", ()


def _why_idle(batch: Batch, number: int) -> tuple[str, tuple[Fix, ...]]:
    row = batch.rows[number]
    source = batch.sources[row.runs[0].source] if row.runs else None
    if batch.case.tags:
        return "Every tag is -100, or its word has no token.", ()
    if not batch.predicts_next:
        return "Every label is -100.", ()
    if source is None or len(row.real) < 2:
        return "A row needs two tokens, since the first is never predicted.", ()
    if batch.given:
        return _why_pasted_is_idle(batch, number)
    if label_rule(batch.case, batch.checkpoint) != "answer":
        return "Every token after the first is the PAD id, whose label is -100.", ()
    if not any(source.answer_tokens):
        chat = source.chat
        if chat and chat.answers:
            weighted = Fix("Give an answer weight", advice='Take "weight": 0 off an answer, or leave the row out.')
            return 'Only answers get labels, and each has "weight": 0.', (weighted,)
        if chat and chat.generated is not None and "assistant" in chat.roles:
            return "Only answers get labels, and no {% generation %} block of the template holds one.", (
                MEND_THE_MARKS,
            )
        whole = Fix("Learn the whole text", {"label_rule": "mask"})
        answered = Fix("Give it an answer", advice="Add the missing answer, or leave the row out.")
        return "Only answers get labels, and there is no answer.", (whole, answered)
    if not batch.cut(row.runs[0].source) and not batch.plan.windows:
        return "Only answers get labels, and this one is just the row's first token, which is never predicted.", ()
    return "Only answers get labels, and truncation left none of its answer in this row.", fitting_fix(batch)
