"""From a case to its batch. Every id, mask and offset in a row is the library's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokviz.case import Case, limits
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Batch, Row, Source, sample_lengths
from tokviz.encoding.dropped import with_losses
from tokviz.encoding.labels import with_labels
from tokviz.encoding.pasted import read_given
from tokviz.encoding.plan import Plan, Refusal, check_size, foresee_refusal, make_plan
from tokviz.encoding.rows import UNPADDED_UNCUT, library_rows, with_runs
from tokviz.encoding.shortcuts import from_the_heads, in_one_call
from tokviz.encoding.sources import read_strings, tokenized
from tokviz.encoding.targets import target_case, with_target
from tokviz.encoding.turns import with_turns
from tokviz.errors import TokvizError, first_line, is_fault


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
    strings = read_strings(case, checkpoint, is_target)
    case = _as_the_processor_calls(case, strings[0], checkpoint)
    plan, refusal = make_plan(case, checkpoint.facts), None
    if quickly := in_one_call(case, checkpoint, plan, strings, is_target):
        sources, rows = quickly
    else:
        sources = tokenized(strings, case, checkpoint, is_target)
        rows, refusal = _nearest_rows(case, checkpoint, plan, sources, is_target)
    rows = with_labels(rows, case, sources, checkpoint)
    return Batch(case, checkpoint, plan, with_losses(sources, checkpoint), tuple(rows), refusal, is_target=is_target)


def _as_the_processor_calls(case: Case, first: Source, checkpoint: Checkpoint) -> Case:
    """Unlike a tokenizer's `apply_chat_template`, a processor's adds special tokens unless the first chat has BOS."""
    if first.chat is None or (passed := first.chat.media.arguments) is None:
        return case
    facts = checkpoint.facts
    has_bos = facts.bos is not None and first.text.startswith(facts.bos.token)
    adds = passed.get("add_special_tokens", True) and facts.added_to_text > 0 and not has_bos
    usual = {"padding_side": facts.padding_side}
    implied = {**passed, "add_special_tokens": adds}
    changes = {key: value for key, value in implied.items() if value and value != usual.get(key)}
    return case.model_copy(update={key: value for key, value in changes.items() if getattr(case, key) is None})


def _nearest_rows(
    case: Case, checkpoint: Checkpoint, plan: Plan, sources: Sequence[Source], is_target: bool
) -> tuple[list[Row], Refusal | None]:
    facts, lengths = checkpoint.facts, sample_lengths(sources)
    refusal = foresee_refusal(plan, lengths, facts)
    changes: dict[str, Any] = {}
    if refusal:
        can_cut = refusal.cause == "no-pad" and not foresee_refusal(replace(plan, padding=None), lengths, facts)
        changes = {"padding": False, "truncation": plan.truncation or False} if can_cut else UNPADDED_UNCUT
    nearest = case.model_copy(update=changes)
    check_size(plan := make_plan(nearest, facts), lengths)
    try:
        rows = from_the_heads(nearest, checkpoint, plan, sources, is_target)
        rows = rows or library_rows(nearest, checkpoint, sources, is_target)
    except BaseException as error:
        if not is_fault(error):
            raise
        refusal, nearest = Refusal("other", said=first_line(error)), case.model_copy(update=UNPADDED_UNCUT)
        rows = library_rows(nearest, checkpoint, sources, is_target)
    return with_runs(rows, sources, make_plan(nearest, facts)), refusal
