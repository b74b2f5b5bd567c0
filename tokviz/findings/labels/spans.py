"""The rule about an answer that no row holds whole."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.settings.length import fitting_fix
from tokviz.findings.settings.refusals import workable
from tokviz.wording import count, listing, quote


@rule("typed")
def answer_in_no_window(batch: Batch) -> Finding | None:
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
    return Finding(
        "answer-in-no-window",
        "warning",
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
