"""The script that rebuilds a batch."""

from tokviz.encoding import Batch
from tokviz.encoding.labels import label_rule
from tokviz.encoding.plan import call_arguments
from tokviz.encoding.sources import appends_eos
from tokviz.snippets.literals import call, literal
from tokviz.snippets.tokenizer_lines import change_lines, import_line, load_lines


def batch_script(batch: Batch) -> str:
    """A script that loads the tokenizer, makes the case's call and leaves the result in `batch`."""
    case, checkpoint = batch.case, batch.checkpoint
    lines = [import_line(case), "", *load_lines(checkpoint), *change_lines(case, checkpoint), *side_lines(batch), ""]
    inputs, names = input_lines(batch)
    lines += inputs
    if batch.refusal:
        lines.append("# As it stands, this call raises.")
    lines.append(call("batch = tokenizer", *names, **call_arguments(case)))
    return "\n".join([*lines, *label_lines(batch), *_tensor_lines(batch)]) + "\n"


def side_lines(batch: Batch) -> list[str]:
    side = batch.case.truncation_side
    return [f"tokenizer.truncation_side = {literal(side)}  # ignored as an argument of the call"] if side else []


def input_lines(batch: Batch) -> tuple[list[str], list[str]]:
    """The lines that define the inputs, and the names to pass to the tokenizer."""
    case = batch.case
    lines, names = [f"texts = {literal(case.texts)}"], ["texts"]
    if case.pairs:
        lines.append(f"pairs = {literal(case.pairs)}")
        names.append("pairs")
    if appends_eos(case, batch.checkpoint):
        last = names[-1]
        lines += ["eos = tokenizer.eos_token", f"{last} = [text.removesuffix(eos) + eos for text in {last}]"]
    return lines, names


def label_lines(batch: Batch, padded: bool = True) -> list[str]:
    rule = label_rule(batch.case, batch.checkpoint)
    if rule is None:
        return []
    if rule == "pad-id":
        return [
            "# The labels of DataCollatorForLanguageModeling(mlm=False): -100 on every PAD id.",
            'batch["labels"] = [',
            "    [-100 if id == tokenizer.pad_token_id else int(id) for id in ids]",
            '    for ids in batch["input_ids"]',
            "]",
        ]
    if not padded:
        return ['batch["labels"] = [list(ids) for ids in batch["input_ids"]]']
    masks = 'batch["attention_mask"]' if batch.returns_mask else "(row.attention_mask for row in batch.encodings)"
    return [
        "# Labels by the mask: -100 on padding alone.",
        'batch["labels"] = [',
        "    [int(id) if seen else -100 for id, seen in zip(ids, mask)]",
        f'    for ids, mask in zip(batch["input_ids"], {masks})',
        "]",
    ]


def _tensor_lines(batch: Batch) -> list[str]:
    kind = batch.case.return_tensors
    return [f"batch.convert_to_tensors({literal(kind)})"] if kind and batch.rows[0].labels is not None else []
