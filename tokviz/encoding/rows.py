"""The tokenizer call itself."""

from collections.abc import Sequence

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Row, Source
from tokviz.encoding.plan import Plan, call_arguments
from tokviz.encoding.runs import find_runs

UNPADDED_UNCUT = {"padding": False, "truncation": False, "stride": None, "return_overflowing_tokens": None}


def library_rows(case: Case, checkpoint: Checkpoint, sources: Sequence[Source], is_target: bool) -> list[Row]:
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


def with_runs(rows: list[Row], sources: Sequence[Source], plan: Plan) -> list[Row]:
    per_sample, window = sources[-1].sequence + 1, 0
    placed: list[Row] = []
    for row in rows:
        window = window + 1 if placed and placed[-1].sample == row.sample else 0
        first = row.sample * per_sample
        placed.append(row.changed(runs=find_runs(row, window, sources[first : first + per_sample], first, plan)))
    return placed
