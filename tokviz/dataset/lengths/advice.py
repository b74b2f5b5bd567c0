"""The recommended settings, as a sentence and as Python."""

from tokviz.case import Case
from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import Survey
from tokviz.findings.settings.padding import first_pad_line
from tokviz.snippets.literals import call, literal
from tokviz.snippets.tokenizer_lines import change_lines, import_line, load_lines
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


def settings_script(survey: Survey, costs: Costs, case: Case) -> str:
    """A script that leaves `tokenize`, for `Dataset.map`, and `collator`. `case` says how the tokenizer is loaded."""
    checkpoint, columns = survey.tally.checkpoint, survey.data.columns
    lines = [import_line(case, "DataCollatorWithPadding"), "", *load_lines(checkpoint), *change_lines(case, checkpoint)]
    if checkpoint.facts.pad is None:
        lines += [
            "# This tokenizer has no PAD. Before training, compare the ways to give it one.",
            first_pad_line(checkpoint),
        ]
    given = [_column(name) for name in columns.names]
    body, options = [], {}
    if columns.kind == "chats":
        body, given, options = _chat_lines(given, survey), ["texts"], {"add_special_tokens": False}
    tokenize = call("return tokenizer", *given, **options, truncation=True, max_length=costs.max_length)
    multiple = {"pad_to_multiple_of": costs.multiple} if costs.multiple else {}
    lines += [
        "",
        "# For dataset.map(tokenize, batched=True).",
        "def tokenize(rows):",
        *(f"    {line}" for line in (*body, *tokenize.split("\n"))),
        "",
        "# Pads each batch to its longest row.",
        call("collator = DataCollatorWithPadding", "tokenizer", **multiple),
    ]
    return "\n".join(lines) + "\n"


def _column(name: str) -> str:
    return f"rows[{literal(name)}]"


def _chat_lines(given: list[str], survey: Survey) -> list[str]:
    holds = survey.data.columns.hold_messages
    parts = [
        name if is_list else f'[{{"role": "{role}", "content": {name}}}]'
        for name, role, is_list in zip(("prompt", "answer"), ("user", "assistant"), holds, strict=False)
    ]
    lines = ["# Each chat is a list of messages with a role and a content.", f"chats = {given[0]}"]
    if len(given) == 2:
        lines = ["chats = [", f"    {' + '.join(parts)}", f"    for prompt, answer in zip({', '.join(given)})", "]"]
    template = f", chat_template={literal(survey.tally.template)}" if survey.tally.template else ""
    return [*lines, f"texts = tokenizer.apply_chat_template(chats{template}, tokenize=False)"]
