"""The tokenizer call itself. Every id, mask and offset in a row is the library's."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from tokviz.case import Case, limits
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import HEAVY
from tokviz.encoding.batch import Batch, Row, Source, sample_lengths
from tokviz.encoding.dropped import check_offsets, vanishing_characters
from tokviz.encoding.labels import with_labels
from tokviz.encoding.pasted import read_given
from tokviz.encoding.plan import (
    Plan,
    Refusal,
    call_arguments,
    check_size,
    foresee_refusal,
    foresee_truncation_refusal,
    make_plan,
)
from tokviz.encoding.runs import find_runs
from tokviz.encoding.sources import most_tokens, read_strings, tokenized
from tokviz.encoding.targets import target_case, with_target
from tokviz.encoding.turns import with_turns
from tokviz.errors import TokvizError, first_line, is_fault

_UNPADDED_UNCUT = {"padding": False, "truncation": False, "stride": None, "return_overflowing_tokens": None}
# To copy a tokenizer takes about as long as a call on this many characters for each token in its vocabulary.
_COST_OF_COPYING = 5


def encode(case: Case, checkpoint: Checkpoint) -> Batch:
    """Run the case. Where the library would refuse it, the rows are those of the nearest call that it accepts."""
    if case.batch is not None:
        return with_turns(read_given(case, checkpoint))
    engine = checkpoint.facts.engine
    if engine and not engine.reads_specials and case.split_special_tokens is None and (case.chats or case.append_eos):
        # Such a library would spell out a template's markers and the appended EOS.
        case = case.model_copy(update={"split_special_tokens": False})
    target = _encode(target_case(case, checkpoint), checkpoint, is_target=True) if case.targets else None
    batch = _encode(case, checkpoint)
    if target and len(batch.rows) * target.width > limits.CELLS and len(batch.rows) > len(target.rows):
        raise TokvizError(f"A target for each window is over the limit of {limits.CELLS:,} cells: use fewer windows.")
    return with_turns(with_target(batch, target) if target else batch)


def _encode(case: Case, checkpoint: Checkpoint, is_target: bool = False) -> Batch:
    strings, plan = read_strings(case, checkpoint, is_target), make_plan(case, checkpoint.facts)
    refusal = None
    if quickly := _without_counting_first(case, checkpoint, plan, strings, is_target):
        sources, rows = quickly
    else:
        sources = tokenized(strings, case, checkpoint, is_target)
        rows, refusal = _nearest_rows(case, checkpoint, plan, sources, is_target)
    rows = with_labels(rows, case, sources, checkpoint)
    vanishing = vanishing_characters((source.text for source in sources), checkpoint)
    sources = tuple(check_offsets(source, vanishing, checkpoint) for source in sources)
    return Batch(case, checkpoint, plan, sources, tuple(rows), vanishing, refusal, is_target=is_target)


def _without_counting_first(
    case: Case, checkpoint: Checkpoint, plan: Plan, strings: list[Source], is_target: bool
) -> tuple[tuple[Source, ...], list[Row]] | None:
    """The sources and the rows, where the call is safe however many tokens the texts have."""
    facts = checkpoint.facts
    if plan.windows or case.mode not in ("texts", "chats") or not facts.has_offsets:
        return None
    is_long = sum(len(source.text) for source in strings) > max(HEAVY, _COST_OF_COPYING * facts.size)
    if plan.truncation and not (is_long and facts.has_stages and plan.room and not plan.stride):
        return None
    most = [(most_tokens(source.text),) for source in strings]
    if foresee_refusal(plan, most, facts):
        return None
    try:
        check_size(plan, most)
        if plan.truncation:  # What is cut off takes a call of its own, which runs on another core.
            with ThreadPoolExecutor(1) as beside:
                whole = beside.submit(tokenized, strings, case, checkpoint.spare(), is_target)
                rows, sources = _library_rows(case, checkpoint, strings, is_target), whole.result()
        else:
            rows = _library_rows(case, checkpoint, strings, is_target)
            sources = tuple(_with_tokens_of(row, source) for row, source in zip(rows, strings, strict=True))
    except BaseException as error:  # The longer way finds out why.
        if not is_fault(error):
            raise
        return None
    return sources, _with_runs(rows, sources, plan)


def _with_tokens_of(uncut: Row, source: Source) -> Source:
    length = uncut.special_tokens_mask.count(0)
    start = uncut.special_tokens_mask.index(0) if length else 0
    own = slice(start, start + length)
    return replace(source, ids=uncut.input_ids[own], spans=(uncut.offset_mapping or [])[own])


def _nearest_rows(
    case: Case, checkpoint: Checkpoint, plan: Plan, sources: Sequence[Source], is_target: bool
) -> tuple[list[Row], Refusal | None]:
    facts, lengths = checkpoint.facts, sample_lengths(sources)
    refusal = foresee_refusal(plan, lengths, facts)
    changes: dict[str, Any] = {}
    if refusal:
        can_cut = refusal.cause == "no-pad" and not foresee_truncation_refusal(
            replace(plan, padding=None), lengths, facts
        )
        changes = {"padding": False, "truncation": plan.truncation or False} if can_cut else _UNPADDED_UNCUT
    nearest = case.model_copy(update=changes)
    check_size(make_plan(nearest, facts), lengths)
    try:
        rows = _library_rows(nearest, checkpoint, sources, is_target)
    except BaseException as error:
        if not is_fault(error):
            raise
        refusal, nearest = Refusal("other", said=first_line(error)), case.model_copy(update=_UNPADDED_UNCUT)
        rows = _library_rows(nearest, checkpoint, sources, is_target)
    return _with_runs(rows, sources, make_plan(nearest, facts)), refusal


def _library_rows(case: Case, checkpoint: Checkpoint, sources: Sequence[Source], is_target: bool) -> list[Row]:
    facts = checkpoint.facts
    per_sample = 2 if case.pairs else 1
    # Lists stand in for tensors, and the extra fields change no id.
    arguments = call_arguments(case) | {
        "return_tensors": None,
        "return_attention_mask": True,
        "return_special_tokens_mask": True,
        "return_offsets_mapping": facts.has_offsets,
    }
    # Always a batch: the library treats ("a", "") alone differently.
    inputs = [[source.given for source in sources[sequence::per_sample]] for sequence in range(per_sample)]
    size = sum(max(len(source.text), case.max_length or 0, case.pad_to_multiple_of or 0) for source in sources)
    with checkpoint.borrow(case.truncation_side, size) as tokenizer:
        named = dict(zip(["text_target" if is_target else "text", "text_pair"], inputs, strict=False))
        output = tokenizer(**named, **arguments, verbose=False)
    return [
        Row(
            sample=sample,
            input_ids=output["input_ids"][number],
            attention_mask=output["attention_mask"][number],
            special_tokens_mask=output["special_tokens_mask"][number],
            offset_mapping=output["offset_mapping"][number] if facts.has_offsets else None,
            sequence_ids=output.sequence_ids(number) if facts.is_fast else None,
            word_ids=output.word_ids(number) if facts.has_offsets else None,
            token_type_ids=output["token_type_ids"][number] if "token_type_ids" in output else None,
        )
        for number, sample in enumerate(output.get("overflow_to_sample_mapping", range(len(inputs[0]))))
    ]


def _with_runs(rows: list[Row], sources: Sequence[Source], plan: Plan) -> list[Row]:
    per_sample, window = sources[-1].sequence + 1, 0
    placed: list[Row] = []
    for row in rows:
        window = window + 1 if placed and placed[-1].sample == row.sample else 0
        first = row.sample * per_sample
        placed.append(replace(row, runs=find_runs(row, window, sources[first : first + per_sample], first, plan)))
    return placed
