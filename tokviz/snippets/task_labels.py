"""The lines that add labels for targets, tags and answers to `batch`, as a preprocessing function would."""

from tokviz.encoding import Batch
from tokviz.encoding.labels import tag_ids
from tokviz.encoding.plan import call_arguments
from tokviz.encoding.sources import appends_eos
from tokviz.snippets.literals import call, literal


def task_label_lines(batch: Batch) -> list[str]:
    if batch.target:
        names = '"labels", "decoder_input_ids"' if batch.rows[0].decoder_input_ids is not None else '"labels",'
        for_windows = [
            f"for name in ({names}):  # each window gets its input's target",
            '    batch[name] = [batch[name][sample] for sample in batch["overflow_to_sample_mapping"]]',
        ]
        return _target_lines(batch.target) + (for_windows if batch.plan.windows else [])
    if batch.case.tags:
        return _tag_lines(batch)
    return _span_lines(batch) if batch.case.answer_spans else []


def rows_and_samples(batch: Batch, inputs: str) -> str:
    """An expression for each row's encoding, with the number of its input among `inputs`."""
    samples = 'batch["overflow_to_sample_mapping"]' if batch.plan.windows else f"range(len({inputs}))"
    return f"zip(batch.encodings, {samples})"


def _target_lines(target: Batch) -> list[str]:
    lines = ["", f"targets = {literal(target.case.texts)}"]
    if appends_eos(target.case, target.checkpoint):
        lines.append("targets = [text.removesuffix(eos) + eos for text in targets]")
    lines += [
        call("encoded = tokenizer", "text_target=targets", **call_arguments(target.case)),
        "# -100 keeps padding out of the loss, as with DataCollatorForSeq2Seq.",
        'batch["labels"] = [',
        "    [id if seen else -100 for id, seen in zip(ids, mask)]",
        '    for ids, mask in zip(encoded["input_ids"], encoded["attention_mask"])',
        "]",
    ]
    model = target.checkpoint.model
    if model is None or target.rows[0].decoder_input_ids is None:
        return lines
    start = f"ids[len(ids) - ids.count({model.pad_id}) - 1]" if model.starts_from_last_label else model.decoder_start_id
    return [
        *lines,
        "# The model derives these by itself when it gets labels. The ids are those of its config.",
        f'padded = [[{model.pad_id} if id == -100 else id for id in ids] for ids in batch["labels"]]',
        f'batch["decoder_input_ids"] = [[{start}, *ids[:-1]] if ids else [] for ids in padded]',
    ]


def _tag_lines(batch: Batch) -> list[str]:
    lines = ["", f"tags = {literal(batch.case.tags)}"]
    if ids := tag_ids(batch.case, batch.checkpoint):
        lines += [f"label2id = {literal(ids)}", "tags = [[label2id.get(tag, tag) for tag in row] for row in tags]"]
    if appends_eos(batch.case, batch.checkpoint):
        lines.append("tags = [[*row, -100] for row in tags]  # for the EOS")
    return [
        *lines,
        "# A word's tag goes on its first token. Its other tokens, special tokens and padding get -100.",
        'batch["labels"] = [',
        "    [",
        "        -100 if word is None or word == before else tags[sample][word]",
        "        for before, word in zip([None, *row.word_ids], row.word_ids)",
        "    ]",
        f"    for row, sample in {rows_and_samples(batch, 'tags')}",
        "]",
    ]


def _span_lines(batch: Batch) -> list[str]:
    splitting = {key: value for key, value in call_arguments(batch.case).items() if key == "split_special_tokens"}
    return [
        "",
        f"answers = {literal(batch.case.answer_spans)}  # characters of each second text",
        call("contexts = tokenizer", "pairs", add_special_tokens=False, **splitting),
        "",
        "def answer_tokens(row, sample):",
        "    first, last = answers[sample]",
        "    spans = enumerate(row.offsets if first < last else [])",
        "    return [at for at, (start, end) in spans if start < last and end > first]",
        "",
        "starts, ends = [], []",
        f"for row, sample in {rows_and_samples(batch, 'answers')}:",
        "    found = [at for at in answer_tokens(row, sample) if row.sequence_ids[at] == 1]",
        "    # A row that lacks any of the answer's tokens points at position 0.",
        "    is_whole = found and len(found) == len(answer_tokens(contexts.encodings[sample], sample))",
        "    starts.append(found[0] if is_whole else 0)",
        "    ends.append(found[-1] if is_whole else 0)",
        'batch["start_positions"], batch["end_positions"] = starts, ends',
    ]
