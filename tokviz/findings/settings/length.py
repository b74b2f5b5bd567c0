"""Rules about rows that are too long, and about what cutting them costs."""

from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch
from tokviz.encoding.plan import round_up
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import no_plain_text
from tokviz.findings.settings.refusals import cut_to, workable
from tokviz.wording import count, listing, quote, sentence_case


@rule(
    "text-truncated",
    ("note", "warning"),
    "typed",
    "targets",
    after=("answer-truncated", "eos-not-learned"),
    screen=no_plain_text,
)
def text_truncated(batch: Batch) -> Fault | None:
    """Some tokens are in no row. A warning when over half of a text is lost.

    Fix: a longer `max_length`, the other side, windows.
    """
    cuts = {number: cut for number in range(len(batch.sources)) if (cut := batch.cut(number))}
    if not cuts:
        return None
    lost = {number: sum(stop - first for first, stop in cut) for number, cut in cuts.items()}
    worst = max(lost, key=lambda number: lost[number] / len(batch.sources[number].ids))
    source, (first, stop) = batch.sources[worst], cuts[worst][0]
    end = "last" if stop == len(source.ids) else "first"
    loss = f"its {end} {count(lost[worst], 'token') if lost[worst] > 1 else 'token'}"
    if lost[worst] == len(source.ids):
        loss = "all of its tokens"
    has_pictures = source.chat and source.chat.media.pictures and batch.checkpoint.image_id in source.ids[first:stop]
    excerpt = None if has_pictures else source.trusted_excerpt(first, stop)
    detail = f"{quote(excerpt)} " if excerpt else ""
    detail += f"The model never sees {'them' if lost[worst] > 1 else 'it'}."
    if len(cuts) > 1:
        detail += f" In all, {len(cuts):,} texts lost {sum(lost.values()):,} tokens."
    # The cut tokens are in no cell, so the cells are the ones that stand next to a cut.
    beside = (batch.cells(n, (t for first, stop in cut for t in (first - 1, stop))) for n, cut in cuts.items())
    return Fault(
        f"{sentence_case(source.label)} lost {loss}{':' if excerpt else '.'}",
        detail,
        merged(cell for cells in beside for cell in cells),
        (*fitting_fix(batch), *_other_cuts(batch)),
        severity="warning" if 2 * lost[worst] > len(source.ids) else "note",
    )


def fitting_fix(batch: Batch, extra: int = 0) -> tuple[Fix, ...]:
    """The `max_length` that holds every input and `extra` more tokens, or as much as the model takes."""
    plan, limit = batch.plan, batch.checkpoint.limit
    fits = round_up(batch.full_width + extra, plan.multiple if plan.padding else None)
    changes = cut_to(batch, limit) if limit and fits > limit else workable(batch, {"max_length": fits})
    if changes is None or changes["max_length"] <= (plan.max_length or 0):
        return ()
    return (Fix(f"Set max_length to {changes['max_length']:,}", changes),)


def _other_cuts(batch: Batch) -> tuple[Fix, ...]:
    plan = batch.plan
    # Windows and the other side would cut into a picture too.
    if not plan.room or any(source.chat and source.chat.media.pictures for source in batch.sources):
        return ()
    other = "left" if plan.truncation_side == "right" else "right"
    fixes = [Fix(f"Cut from the {other}", {"truncation_side": other})]
    if batch.checkpoint.facts.is_fast and not plan.windows:
        windows = workable(batch, {"return_overflowing_tokens": True, "stride": plan.stride or plan.room // 4})
        if windows and batch.checkpoint.facts.pad and not plan.padding:
            windows = workable(batch, windows | {"padding": "longest", "truncation": plan.truncation})
        if windows:
            fixes.append(Fix("Use windows", windows))
    return tuple(fixes)


@rule("no-length-limit", "warning", "typed", is_about_the_call=True)
def no_length_limit(batch: Batch) -> Fault | None:
    """Truncation or `padding="max_length"` rests on the 1e30 placeholder.

    Fix: the model's real limit.
    """
    idle, limit = batch.plan.idle, batch.checkpoint.limit
    if not idle:
        return None
    if limit and (changes := workable(batch, {"max_length": limit})):
        fix = Fix(f"Set max_length to {changes['max_length']:,}", changes)
    else:
        fix = Fix(
            "Give the length",
            advice="The config names no limit either, so take it from the model's card.",
            code="tokenizer.model_max_length = 512  # your model's limit",
        )
    return Fault(
        f"{listing(idle)} {'does' if len(idle) == 1 else 'do'} nothing here:",
        "max_length is unset, and this tokenizer's model_max_length is the placeholder 1e30."
        + (f" The model takes {count(limit, 'token')}." if limit else ""),
        fixes=(fix,),
    )


@rule(
    "exceeds-model-limit",
    ("warning", "error"),
    "typed",
    "pasted",
    "labels",
    "targets",
    after=("impossible-settings", "ragged-batch"),
    is_about_the_call=True,
)
def exceeds_model_limit(batch: Batch) -> Fault | None:
    """A row is wider than the model takes, or than sentence-transformers passes on. An error where the model raises.

    Fix: truncate.
    """
    limit, plan = batch.checkpoint.limit, batch.plan
    # After a refusal the rows may be uncut stand-ins for rows that would have fitted.
    if limit is None or batch.width <= limit or (batch.refusal and plan.truncation and (plan.max_length or 0) <= limit):
        return None
    wide = [number for number, row in enumerate(batch.rows) if len(row) > limit]
    # A packed row may be wider than the limit, as long as its positions start again.
    if all((positions := batch.rows[number].position_ids) and max(positions) < limit for number in wide):
        return None
    changes = cut_to(batch, limit)
    return over_the_limit(batch.checkpoint, batch.row_label(wide[0]), len(batch.rows[wide[0]]), batch.width)._replace(
        cells=tuple((number, limit, len(batch.rows[number])) for number in wide),
        fixes=(Fix(f"Truncate to {changes['max_length']:,}", changes),) if changes else (),
    )


def over_the_limit(checkpoint: Checkpoint, name: str, length: int, widest: int) -> Fault:
    limit, model = checkpoint.limit, checkpoint.model
    crashes = model is not None and model.absolute_positions and widest > (model.positions or 0)
    verb, detail = "the model takes", "It may run, but it was not trained on rows this long, so its output can degrade."
    if crashes:
        detail = "It has no position embedding for the rest, so the forward pass raises."
    if model and limit == model.sentence_limit and limit != model.positions:
        verb = "sentence-transformers cuts at"
        detail = "sentence_bert_config.json sets that length, so encode() drops the rest without a word."
        detail += f" The bare model raises past {model.positions:,}." if crashes else ""
    return Fault(
        f"{sentence_case(name)} has {length:,} tokens, and {verb} {limit:,}.",
        detail,
        fixes=(Fix(f"Truncate to {limit:,}", {"truncation": True, "max_length": limit}),),
        severity="error" if crashes else "warning",
    )
