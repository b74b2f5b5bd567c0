"""The rule about a decoder that is never shown where to stop."""

from collections.abc import Iterator

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.encoding.chats.grammar import Turn
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.messages import idle_by_role
from tokviz.findings.chats.turns import end_cell, is_cut_answer, learn_the_answers, learns_an_ending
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
    code='example["labels"] = list(example["input_ids"])\ncollator = DataCollatorForSeq2Seq(tokenizer)',
)

# A row, a position, and whether a stop token stands there. If not, it is where one should follow.
Ending = tuple[int, int, bool]


def endings(batch: Batch) -> Iterator[Ending]:
    """The end of each text, of each answer that is learned, and of each closed sample in a packed row."""
    for number in _last_rows(batch):
        row = batch.rows[number]
        if answers := [turn for turn in row.turns or () if turn.role == "assistant" and turn.answer]:
            yield from _answer_endings(batch, number, answers)
            continue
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
    causes = [_why_hidden(batch, listing(batch.row_label(number) for number, _ in hidden))] if hidden else []
    fixes = [
        LABELS_BY_MASK,
        *([] if label_rule(batch.case, batch.checkpoint) == "answer" else pad_fixes(batch.checkpoint)[-1:]),
    ]
    if any(batch.rows[number].turns for number, _ in hidden) and not hides_eos(batch):
        fixes = [learn_the_answers(batch, "Label each answer through its end marker, and mask padding by position.")]
    if missing:
        was_cut = any(batch.cut(run.source) for number, _ in missing for run in batch.rows[number].runs)
        cause = "Truncation leaves no EOS at the end of" if was_cut else "No EOS ends"
        causes.append(f"{cause} {listing(batch.row_label(number) for number, _ in missing)}.")
        if batch.grammar and not batch.grammar.last_closer and batch.rows[missing[0][0]].turns:
            causes.append("The template writes no end marker after the last answer.")
        elif batch.given:
            causes.append("Either truncation cut it off, or it was never added.")
        fixes = _ending_fixes(batch, was_cut)
    return Fault(
        "The model would never learn to stop.",
        " ".join(causes),
        tuple(sorted((number, at, at + 1) for number, at in hidden + missing)),
        tuple(fixes),
        "labels" if batch.rows[0].labels is not None else "tokens",
    )


def _why_hidden(batch: Batch, rows: str) -> str:
    if batch.given:
        pad = batch.checkpoint.facts.pad
        may_be_pad = pad is None or pad.id in batch.checkpoint.stop_ids
        cause = ", as the usual collator gives it when PAD is EOS" if may_be_pad else ""
        return f"The EOS of {rows} has the label -100 (not learned){cause}."
    if label_rule(batch.case, batch.checkpoint) == "answer":
        return f"The EOS of {rows} lies outside what counts as the answer, so its label is -100 (not learned)."
    return (
        "PAD has the id of EOS, and the usual collator gives every PAD id the label -100 (not learned), "
        f"so it hides the real EOS of {rows} too."
    )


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
