"""The recommended settings, as a sentence."""

from tokviz.dataset.lengths.survey import Survey
from tokviz.wording import count, percent


def recommendation(survey: Survey, batch_size: int, multiple: int | None) -> str:
    best = survey.costs(None, batch_size, multiple)
    limit = survey.tally.checkpoint.limit
    is_capped = limit is not None and survey.lengths.percentile(99) > limit
    cuts = f"cuts {count(best.rows_cut, 'row')} ({percent(best.rows_cut / survey.lengths.rows)})"
    outcome = cuts if best.rows_cut else "cuts nothing"
    if is_capped:
        outcome = f"is all that the model takes and {cuts}, so consider windows"
    padding = f"pad each batch to its longest row ({percent(best.longest)} padding"
    if best.longest - best.grouped > 0.1:
        padding += f", or {percent(best.grouped)} in batches grouped by length"
    return f"Truncate at max_length={best.max_length}, which {outcome}, and {padding})."
