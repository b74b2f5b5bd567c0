"""Rules about where the answer to a question stands."""

from itertools import groupby

from tokviz.encoding import Batch, Row
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import no_plain_text
from tokviz.findings.settings.length import fitting_fix
from tokviz.findings.settings.refusals import workable
from tokviz.wording import count, listing, quote


@rule("answer-in-no-window", "warning", "pairs", screen=no_plain_text)
def answer_in_no_window(batch: Batch) -> Fault | None:
    """No row holds all the tokens of an answer span.

    Fix: a stride that holds it; a longer `max_length`.
    """
    if not batch.case.answer_spans:
        return None
    held = {row.sample for row in batch.rows if row.answer}
    lost = {n: source for n, source in enumerate(batch.sources) if source.answers and source.sample not in held}
    if not lost:
        return None
    number, source = next(iter(lost.items()))
    answer, tokens = quote(source.text[slice(*source.answers[0])]), source.answer_tokens[0]
    cause = f"No token stands for {answer}."
    if tokens:
        how = "Each window holds only a part of" if batch.plan.windows and not batch.cut(number) else "Truncation cuts"
        cause = f"{how} {answer}, which has {count(len(tokens), 'token')}."
    return Fault(
        f"No row holds the whole answer of {listing(f'pair {each.sample + 1}' for each in lost.values())}.",
        f"{cause} Its positions are 0 everywhere, so the model learns that there is no answer.",
        merged(cell for n, each in lost.items() for cell in batch.cells(n, each.answer_tokens[0])),
        (*_stride_fix(batch), *fitting_fix(batch)) if tokens else (),
    )


def _stride_fix(batch: Batch) -> tuple[Fix, ...]:
    """Windows that overlap by all but one of the longest answer's tokens hold every answer, wherever it is."""
    longest = max(len(tokens) for source in batch.sources for tokens in source.answer_tokens)
    stride = max(longest - 1, batch.plan.stride)
    changes = {"truncation": "only_second", "return_overflowing_tokens": True, "stride": stride}
    if not batch.plan.room or workable(batch, changes) != changes:
        return ()
    return (Fix(f"Set stride to {stride}" if batch.plan.windows else f"Use windows with stride {stride}", changes),)


@rule("answer-misplaced", "warning", "pasted")
def answer_misplaced(batch: Batch) -> Fault | None:
    """A pasted start or end position is past the row, reversed, on padding or a special token, or in the question.

    Fix: find the positions from the row's own offsets.
    """
    faults = {number: fault for number, row in enumerate(batch.rows) if (fault := _answer_fault(batch, row))}
    if not faults:
        return None
    number, fault = next(iter(faults.items()))
    start, end = batch.rows[number].answer_positions
    more = f" The answer of {count(len(faults) - 1, 'other row')} is misplaced too." if len(faults) > 1 else ""
    places = ((n, max(min(at, len(batch.rows[n]) - 1), 0)) for n in faults for at in batch.rows[n].answer_positions)
    fix = Fix(
        "Use the row's offsets",
        advice="Positions count tokens from the start of the row, question included. Give 0 and 0 where it was cut.",
        code="start = batch.char_to_token(row, first_character, sequence_index=1) or 0",
    )
    return Fault(
        f"The answer of {batch.row_label(number)}, from position {start} to {end}, {fault}.",
        f"The positions may count characters, or come from before the row was cut or padded.{more}",
        merged((n, at, at + 1) for n, at in places if len(batch.rows[n])),
        (fix,),
    )


def _answer_fault(batch: Batch, row: Row) -> str | None:
    if row.given_answer is None:
        return None
    start, end = row.given_answer
    facts = batch.checkpoint.facts
    if not (0 <= start < len(row) and 0 <= end < len(row)):
        return "lies outside the row"
    if start > end:
        return "is reversed"
    is_cls = facts.template_variables.get("cls_token") == facts.specials.get(row.input_ids[start], "")
    if start == end and (start == 0 or is_cls):  # The row holds no answer.
        return None
    if 0 in row.attention_mask[start : end + 1]:
        return "lies on padding"
    if 1 in row.special_tokens_mask[start : end + 1]:
        return "takes in a special token"
    is_text = groupby(row.real, lambda at: not row.special_tokens_mask[at])
    texts = [positions for holds_text, run in is_text if holds_text and (positions := list(run))]
    is_first = batch.checkpoint.facts.padding_side == "right"
    if (
        len(texts) == 2
        and start in (question := texts[not is_first])
        and _is_question(batch, row, question, texts[is_first])
    ):
        return "lies in the question"
    return None


def _is_question(batch: Batch, row: Row, suspect: list[int], other: list[int]) -> bool:
    """Some people put the context first, so the usual place is not enough."""
    asks = [batch.checkpoint.decode([row.input_ids[text[-1]]]).strip()[-1:] in ("?", "？") for text in (suspect, other)]
    return asks[0] if asks[0] != asks[1] else len(suspect) <= len(other)
