"""The rule about a decoder that is never shown where to stop."""

from collections.abc import Iterator
from dataclasses import replace

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.encoding.chats.grammar import Turn
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.messages import idle_by_role
from tokviz.findings.chats.turns import (
    MEND_THE_MARKS,
    end_cell,
    is_cut_answer,
    learn_the_answers,
    learns_an_ending,
    mask_of,
)
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.findings.settings.length import fitting_fix
from tokviz.findings.settings.padding import pad_fixes
from tokviz.wording import listing

LABELS_BY_MASK = Fix(
    "Label by the mask",
    {"label_rule": "mask"},
    advice="DataCollatorForLanguageModeling overwrites labels that you made. DataCollatorForSeq2Seq keeps them, "
    "on a decoder too.",
    code="""from transformers import DataCollatorForSeq2Seq

mask = example.get("attention_mask", [1] * len(example["input_ids"]))
example["labels"] = [id if seen else -100 for id, seen in zip(example["input_ids"], mask)]
collator = DataCollatorForSeq2Seq(tokenizer)""",
)

# A row, a position, and whether a stop token stands there. If not, it is where one should follow.
Ending = tuple[int, int, bool]


def endings(batch: Batch) -> Iterator[Ending]:
    """The end of each text, of each answer that is learned, and of each closed sample in a packed row."""
    is_unsplit = (
        batch.given and not batch.grammar and (batch.case.chat_template or batch.checkpoint.facts.chat_template)
    )
    for number in _last_rows(batch):
        row = batch.rows[number]
        if answers := [turn for turn in row.turns or () if turn.role == "assistant" and turn.answer]:
            yield from _answer_endings(batch, number, answers)
            continue
        chat = batch.sources[row.sample].chat if batch.case.chats else None
        if chat and not row.turns and (chat.answers or not chat.knows_answers):
            yield from _span_endings(batch, number)
            continue
        if is_unsplit and any(row.input_ids[at] in batch.checkpoint.stop_ids for at in row.learned(row.real)):
            continue  # The row may end in a turn that is not the assistant's.
        *closed, last = row.samples
        for sample in closed:
            yield number, *_ending(batch, row, sample)
        at, is_stop = _ending(batch, row, last)
        inner = [at for at in last[1:] if row.input_ids[at] in batch.checkpoint.stop_ids] if batch.given else []
        if is_stop or not (closed or inner):
            yield number, at, is_stop
        elif not closed:  # Packed texts run on into the next row, so its open end is no fault.
            yield number, inner[-1], True


def _answer_endings(batch: Batch, number: int, answers: list[Turn]) -> Iterator[Ending]:
    row = batch.rows[number]
    for turn in answers:
        if row.labels is not None and turn.content and not row.learned(turn.answer):
            continue
        if turn.closer:
            yield number, end_cell(batch, row, turn), True
        elif not is_cut_answer(batch, row, turn) and not _may_stay_open(batch):
            yield number, turn.content[-1], False


def _span_endings(batch: Batch, number: int) -> list[Ending]:
    """For a chat with no turns: the last answer that ends in a stop, or else its last answer. A cut has its finding."""
    row, stops = batch.rows[number], batch.checkpoint.stop_ids
    found: list[Ending] = []
    for run in row.runs:
        for tokens in batch.sources[run.source].answer_tokens:
            if run.first < tokens.stop <= run.first + run.length and tokens:
                stop = run.at + tokens.stop - run.first
                at, is_stop = _ending(batch, row, range(max(stop - len(tokens), run.at), stop))
                is_outside = not is_stop and stop in row.real and row.input_ids[stop] in stops
                found.append((number, stop, True) if is_outside else (number, at, is_stop))
    return ([ending for ending in found if ending[2]] or found)[-1:]


def _may_stay_open(batch: Batch) -> bool:
    """Some templates close no chat's last answer. The model then learns to stop from the earlier ones."""
    return bool(batch.grammar and not batch.grammar.last_closer) and learns_an_ending(batch)


def _ending(batch: Batch, row: Row, positions: range) -> tuple[int, bool]:
    stops, tail = batch.checkpoint.stop_ids, positions[-3:]
    piece = pieces(batch.checkpoint, (row.input_ids[at] for at in tail))
    last = next((at for at in reversed(tail) if not piece[row.input_ids[at]].is_blank), tail[-1])
    return (last, True) if row.input_ids[last] in stops else (tail[-1], False)


def _last_rows(batch: Batch) -> list[int]:
    """Windows end in the middle of a text, except for the one that holds its end."""
    numbers = [number for number, row in enumerate(batch.rows) if row.real]
    order = reversed(numbers) if batch.plan.truncation_side == "left" else numbers
    return sorted({batch.rows[number].sample: number for number in order}.values())


def is_ignored(row: Row, at: int) -> bool:
    return row.labels is not None and row.labels[at : at + 1] == [IGNORED]


@rule(
    "eos-not-learned",
    "warning",
    "typed",
    "pasted",
    tasks=("train",),
    explained_by=("nothing-to-learn", "answer-missing", "chosen-equals-rejected"),
)
def eos_not_learned(batch: Batch) -> Fault | None:
    """`train` on a decoder, and the closing stop token has label -100, or there is none.

    Fix: labels by mask, add a PAD, append EOS.
    """
    if not batch.predicts_next or not batch.checkpoint.stop_ids:
        return None
    # A decoder that is trained to classify has one label for each row, and writes nothing.
    ends = list(endings(batch)) if batch.rows[0].target is None else []
    hidden = [(number, at) for number, at, is_stop in ends if is_stop and is_ignored(batch.rows[number], at)]
    if hidden and (idle := idle_by_role(batch)):
        hidden = [(number, at) for number, at in hidden if number not in idle]
    if hidden and learns_an_ending(batch):  # Then it is a fault of single answers, which has its own finding.
        hidden = [(number, at) for number, at in hidden if not batch.rows[number].turns]
    cut = batch.given.cut_rows if batch.given else ()  # The cut has its own finding.
    missing = [(number, at) for number, at, is_stop in ends if not is_stop and number not in cut]
    if not hidden and not missing:
        return None
    cause, fixes = _why_hidden(batch, hidden) if hidden else ("", [])
    causes = [cause] if hidden else []
    if missing:
        was_cut = any(batch.cut(run.source) for number, _ in missing for run in batch.rows[number].runs)
        cause = "Truncation leaves no EOS at the end of" if was_cut else "No EOS ends"
        causes.append(f"{cause} {listing(batch.row_label(number) for number, _ in missing)}.")
        if batch.grammar and not batch.grammar.last_closer and batch.rows[missing[0][0]].turns:
            causes.append("The template writes no end marker after the last answer.")
        elif batch.given:
            causes.append("Truncation may have cut it off, or it may never have been added.")
        fixes = _ending_fixes(batch, was_cut)
    return Fault(
        "The model would never learn to stop.",
        " ".join(causes),
        tuple(sorted((number, at, at + 1) for number, at in hidden + missing)),
        tuple(fixes),
        "labels" if batch.rows[0].labels is not None else "tokens",
    )


def _why_hidden(batch: Batch, hidden: list[tuple[int, int]]) -> tuple[str, list[Fix]]:
    (number, at), rows = hidden[0], listing(batch.row_label(number) for number, _ in hidden)
    row, chat = batch.rows[number], batch.sources[0].chat
    by_mask = [LABELS_BY_MASK, *pad_fixes(batch.checkpoint)[-1:]]
    outside = f"The end marker of {rows} lies outside the template's {{% generation %}} block, so it is not learned."
    if label_rule(batch.case, batch.checkpoint) == "answer":
        if chat and chat.generated is not None:
            return outside, [MEND_THE_MARKS]
        return f"The EOS of {rows} lies outside the answer, so its label is -100 (not learned).", [LABELS_BY_MASK]
    if not batch.given:
        return (
            "PAD has the id of EOS, and the usual collator gives every PAD id the label -100 (not learned), "
            f"so it hides the real EOS of {rows} too."
        ), by_mask
    advice = "Label each answer through its end marker, and mask padding by position."
    fixes = [learn_the_answers(batch, advice)] if any(batch.rows[number].turns for number, _ in hidden) else by_mask
    seen = f"The EOS of {rows} has the label -100 (not learned)"
    pad, eos = batch.checkpoint.facts.pad, row.input_ids[at]
    may_be_pad = pad is None or pad.id == eos
    if may_be_pad and all(row.input_ids[at] == eos for at in row.real[1:] if is_ignored(row, at)):
        return f"{seen}, and no other real token has. The usual collator does that when PAD is EOS.", fixes
    marks, by_marks = mask_of(batch, number, "assistant_masks"), [replace(fixes[0], advice=MEND_THE_MARKS.advice)]
    if marks and not marks[at]:
        is_confirmed = batch.grammar and batch.grammar.marks_omit_closer
        maybe = f"{seen}, as assistant_masks is 0 there. It may lie outside the template's {{% generation %}} block."
        return outside if is_confirmed else maybe, by_marks if row.turns else [MEND_THE_MARKS]
    if row.turns and batch.grammar and batch.grammar.marks_omit_closer:
        return f"{seen}. The template has it outside its {{% generation %}} block, which may be why.", by_marks
    causes = [
        *(["masked by id, where PAD is EOS"] if may_be_pad else []),
        *(["left outside a template's {% generation %} block"] if row.turns else []),
    ]
    return f"{seen}." + (f" It may have been {', or '.join(causes)}." if causes else ""), fixes


def hides_eos(batch: Batch) -> bool:
    """Whether the labels in force would leave out an EOS along with the padding."""
    pad = batch.checkpoint.facts.pad
    return (
        label_rule(batch.case, batch.checkpoint) == "pad-id" and pad is not None and pad.id in batch.checkpoint.stop_ids
    )


def _ending_fixes(batch: Batch, was_cut: bool) -> list[Fix]:
    if batch.checkpoint.facts.eos is None:
        return []
    changes: dict[str, object] = {"append_eos": True}
    label, advice, code = "Append EOS", "", ""
    if was_cut and batch.plan.truncation_side == "right":
        eos = batch.checkpoint.facts.eos.token
        longer = fitting_fix(batch, extra=not all(source.text.rstrip().endswith(eos) for source in batch.sources))
        changes |= longer[0].set if longer else {"truncation_side": "left"}
        label = f"{longer[0].label if longer else 'Cut from the left'}, ending in EOS"
    if hides_eos(batch):
        changes |= LABELS_BY_MASK.set
        label, advice, code = f"{label}, label by the mask", LABELS_BY_MASK.advice, LABELS_BY_MASK.code
    return [Fix(label, changes, ("split_special_tokens",) if batch.case.split_special_tokens else (), advice, code)]
