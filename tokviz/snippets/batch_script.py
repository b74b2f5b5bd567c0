"""The script that rebuilds a batch."""

from typing import Any

from tokviz.case.inputs import leading_field
from tokviz.case.pixels import GRIDS, PIXELS
from tokviz.case.trainers import has_preferences, id_rows, model_fields
from tokviz.encoding import Batch
from tokviz.encoding.plan import call_arguments
from tokviz.snippets.causal_labels import causal_label_lines
from tokviz.snippets.input_lines import input_lines
from tokviz.snippets.library_lines import plain_script
from tokviz.snippets.literals import call, literal
from tokviz.snippets.processor_lines import (
    processor_call_lines,
    processor_label_lines,
    processor_load_lines,
    uses_processor,
)
from tokviz.snippets.task_labels import task_label_lines
from tokviz.snippets.tokenizer_lines import change_lines, import_line, load_lines


def batch_script(batch: Batch) -> str:
    """A script that loads the tokenizer, makes the case's call and leaves the result in `batch`."""
    if plain := plain_script(batch):
        return plain
    case, checkpoint = batch.case, batch.checkpoint
    by_processor = uses_processor(batch)
    lines = (
        processor_load_lines(case, checkpoint)
        if by_processor
        else [import_line(case, checkpoint), "", *load_lines(checkpoint)]
    )
    lines += [*change_lines(case, checkpoint), *side_lines(batch), ""]
    if case.batch:
        lines += [*_given_lines(case.batch), *_decoding_lines(batch)]
        return "\n".join(lines) + "\n"
    inputs, names = input_lines(batch, by_processor)
    lines += inputs
    if by_processor:
        lines += processor_call_lines(batch)
    else:
        lines += ["# As it stands, this call raises."] if batch.refusal else []
        lines.append(call("batch = tokenizer", *names, **call_arguments(case)))
    if labels := processor_label_lines(batch) if by_processor else task_label_lines(batch) or causal_label_lines(batch):
        lines += labels
        if case.return_tensors:
            lines.append(f"batch.convert_to_tensors({literal(case.return_tensors)})")
    return "\n".join(lines) + "\n"


def _given_lines(fields: dict[str, Any]) -> list[str]:
    """The batch as it was given, and the lines that make what a trainer makes of it."""
    fields = {name: value for name, value in fields.items() if name not in (PIXELS, GRIDS)}
    leading = fields["chosen_ids" if has_preferences(fields) else leading_field(fields)]
    given = fields if id_rows(leading) == leading else {name: [value] for name, value in fields.items()}
    made = {name: value for name, value in model_fields(given).items() if given.get(name) is None}
    lines = [f"batch = {literal(given)}"]
    if made:
        lines += ["# What a trainer makes of those fields.", f"batch |= {literal(made)}"]
    return lines


def side_lines(batch: Batch) -> list[str]:
    side = batch.case.truncation_side
    return [f"tokenizer.truncation_side = {literal(side)}  # ignored as an argument of the call"] if side else []


def _decoding_lines(batch: Batch) -> list[str]:
    if batch.is_target or not all(batch.checkpoint.has_id(id) for row in batch.rows for id in row.input_ids):
        return []
    return ['print(tokenizer.batch_decode(batch["input_ids"]))']
