"""Quicker ways to the same rows, for a call that is safe however many tokens its texts have."""

from concurrent.futures import ThreadPoolExecutor

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import HEAVY
from tokviz.encoding.batch import Row, Source
from tokviz.encoding.plan import Plan, check_size, foresee_refusal
from tokviz.encoding.rows import library_rows, with_runs
from tokviz.encoding.sources import most_tokens, tokenized
from tokviz.errors import is_fault

# To copy a tokenizer takes about as long as a call on this many characters for each token in its vocabulary.
_COST_OF_COPYING = 5
# Few texts take more, and the last tokens of a head can differ from the whole text's.
_CHARACTERS_A_TOKEN, _SPARE_TOKENS = 8, 100


def without_counting_first(
    case: Case, checkpoint: Checkpoint, plan: Plan, strings: list[Source], is_target: bool
) -> tuple[tuple[Source, ...], list[Row]] | None:
    """The sources and the rows, or None where the call is not that safe."""
    facts = checkpoint.facts
    if plan.windows or case.mode not in ("texts", "chats") or not facts.has_offsets:
        return None
    if plan.truncation and not (facts.has_stages and plan.room and not plan.stride):
        return None
    most = [(most_tokens(source.text),) for source in strings]
    if foresee_refusal(plan, most, facts):
        return None

    def call(texts: list[Source], tokenizer: Checkpoint = checkpoint) -> list[Row]:
        return library_rows(case, tokenizer, texts, is_target)

    heads = _heads(strings, plan)
    try:
        check_size(plan, most)
        if not plan.truncation:
            rows = call(strings)
            sources = tuple(map(_with_tokens_of, rows, strings))
        elif sum(len(source.text) for source in strings) > max(HEAVY, _COST_OF_COPYING * facts.size):
            with ThreadPoolExecutor(1) as beside:  # What is cut off takes a call of its own.
                cut = beside.submit(call, heads, checkpoint.spare())
                sources, rows = tokenized(strings, case, checkpoint, is_target), cut.result()
        else:
            return None
        if heads != strings and not all(
            _begins_its_source(*each, plan.room) for each in zip(rows, sources, strict=True)
        ):
            rows = call(strings)
    except BaseException as error:  # The longer way finds out why.
        if not is_fault(error):
            raise
        return None
    return sources, with_runs(rows, sources, plan)


def _heads(strings: list[Source], plan: Plan) -> list[Source]:
    """A row that is cut on the right needs only the head of a long text."""
    if not (plan.room and plan.truncation_side == "right"):
        return strings
    return [each.changed(text=each.text[: _CHARACTERS_A_TOKEN * (plan.room + _SPARE_TOKENS)]) for each in strings]


def _begins_its_source(row: Row, source: Source, room: int | None) -> bool:
    kept = _with_tokens_of(row, source)
    return (kept.ids, kept.spans) == (source.ids[:room], (source.spans or [])[:room])


def _with_tokens_of(row: Row, source: Source) -> Source:
    length = row.special_tokens_mask.count(0)
    start = row.special_tokens_mask.index(0) if length else 0
    text = slice(start, start + length)
    return source.changed(ids=row.input_ids[text], spans=(row.offset_mapping or [])[text])
