"""Two ways to the library's rows that tokenize a long text only once."""

from collections.abc import Sequence

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Row, Source
from tokviz.encoding.plan import Plan, check_size, foresee_refusal
from tokviz.encoding.rows import library_rows, with_runs
from tokviz.encoding.sources import most_tokens
from tokviz.errors import is_fault

# The last tokens of a text's head can differ from the whole text's.
_SPARE_TOKENS = 100


def in_one_call(
    case: Case, checkpoint: Checkpoint, plan: Plan, strings: list[Source], is_target: bool
) -> tuple[tuple[Source, ...], list[Row]] | None:
    """Rows that are not cut hold all of their texts' tokens. None unless the call is safe however many those are."""
    most, has_one_row = [(most_tokens(each.text),) for each in strings], _has_one_row_a_text(case, checkpoint, plan)
    if plan.truncation or not has_one_row or foresee_refusal(plan, most, checkpoint.facts):
        return None
    try:
        check_size(plan, most)
        rows = library_rows(case, checkpoint, strings, is_target)
    except BaseException as error:  # The longer way finds out why.
        if not is_fault(error):
            raise
        return None
    sources = tuple(map(_with_tokens_of, rows, strings))
    return sources, with_runs(rows, sources, plan)


def from_the_heads(
    case: Case, checkpoint: Checkpoint, plan: Plan, sources: Sequence[Source], is_target: bool
) -> list[Row] | None:
    """A row that is cut on the right needs only its text's head. None unless each row begins as its whole text does."""
    if not (plan.room and plan.truncation_side == "right" and _has_one_row_a_text(case, checkpoint, plan)):
        return None
    last = plan.room + _SPARE_TOKENS
    heads = [s.changed(text=s.text[: s.spans[last][1]]) if s.spans and len(s.ids) > last else s for s in sources]
    rows = library_rows(case, checkpoint, heads, is_target)
    made = [(kept.ids, kept.spans) for kept in map(_with_tokens_of, rows, sources)]
    return rows if made == [(each.ids[: plan.room], (each.spans or [])[: plan.room]) for each in sources] else None


def _has_one_row_a_text(case: Case, checkpoint: Checkpoint, plan: Plan) -> bool:
    return case.mode in ("texts", "chats") and checkpoint.facts.has_offsets and not plan.windows


def _with_tokens_of(row: Row, source: Source) -> Source:
    length = row.special_tokens_mask.count(0)
    start = row.special_tokens_mask.index(0) if length else 0
    text = slice(start, start + length)
    return source.changed(ids=row.input_ids[text], spans=(row.offset_mapping or [])[text])
