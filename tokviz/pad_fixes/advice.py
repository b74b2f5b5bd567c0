"""Which PAD fix suits the task, and what each one costs, in words."""

from dataclasses import dataclass
from typing import Literal

from tokviz.encoding.sources import appends_eos
from tokviz.findings.task.training import endings, is_ignored
from tokviz.pad_fixes.previews import Preview
from tokviz.snippets.fix_script import RESIZE_CAVEAT, collator_class, collator_line
from tokviz.snippets.tokenizer_lines import pad_line
from tokviz.wording import count

_PURPOSES = {
    None: "In general",
    "inspect": "In general",
    "classify": "To classify",
    "generate": "To generate",
    "train": "To train",
}


@dataclass(frozen=True)
class Remark:
    tone: Literal["good", "note", "warning"]
    headline: str
    detail: str


def recommendation(best: Preview) -> tuple[str, str]:
    """The task, and one sentence on why `best` (the least invasive fix) serves it."""
    case, checkpoint = best.batch.case, best.batch.checkpoint
    assert checkpoint.facts.pad
    pad = checkpoint.facts.pad.token
    do = {"eos-as-pad": "Use EOS as PAD", "register-pad": f"Register {pad}", "add-pad": f"Add {pad}"}[best.kind]
    gain = "this tokenizer has no token to spare" if best.kind == "add-pad" else "the model keeps its size"
    sentence = f"{do}: the mask hides padding whatever its id, and {gain}."
    if checkpoint.kind == "decoder" and case.task == "generate":
        sentence = f"{do} and pad on the left: a decoder continues from the last cell, which must be a real token."
    elif checkpoint.kind == "decoder" and case.task == "classify":
        sentence = f"{do} and set model.config.pad_token_id: the model finds each row's last real token by that id."
    elif checkpoint.kind == "decoder" and case.task == "train":
        labels = " and label by the mask" if case.label_rule == "mask" else ""
        outcome = "the real EOS is learned" if learns_eos(best) else "the padding is not learned"
        sentence = f"{do}{labels}: {outcome}, and {gain}."
    return _PURPOSES[case.task], sentence


def learns_eos(preview: Preview) -> bool:
    batch = preview.batch
    return all(is_stop and not is_ignored(batch.rows[number], at) for number, at, is_stop in endings(batch))


def vocabulary_line(preview: Preview) -> str:
    checkpoint = preview.batch.checkpoint
    assert checkpoint.facts.pad
    before, after = checkpoint.unchanged.facts.size, checkpoint.facts.size
    change = "unchanged" if before == after else f"{before:,} → {after:,}"
    return f"vocabulary {change} · PAD id {checkpoint.facts.pad.id}"


def rows_to_add(preview: Preview) -> int | None:
    """How many rows the embedding table lacks; None when no config says how many it has."""
    checkpoint = preview.batch.checkpoint
    rows = checkpoint.model and checkpoint.model.rows
    assert checkpoint.facts.pad
    return max(checkpoint.facts.pad.id + 1 - rows, 0) if rows else None


def consequence(preview: Preview) -> Remark:
    checkpoint = preview.batch.checkpoint
    pad, missing = checkpoint.facts.pad, rows_to_add(preview)
    assert pad
    if missing:
        return Remark(
            "warning",
            f"The model must grow by {'one row' if missing == 1 else count(missing, 'row')}.",
            f"Id {pad.id} is outside its embedding table, and the new row is untrained. "
            "Save model and tokenizer together, in a new folder.",
        )
    if pad.id in checkpoint.stop_ids:
        if collator_class(preview.batch) and not learns_eos(preview):
            return Remark(
                "warning",
                "The labels are right, but some row has no EOS to learn.",
                "No choice of PAD mends that. The finding above says where the EOS went.",
            )
        if collator_class(preview.batch):
            return Remark(
                "good",
                "The real EOS keeps its label.",
                "Collate with DataCollatorForSeq2Seq: DataCollatorForLanguageModeling overwrites labels that you made.",
            )
        return Remark(
            "good",
            "The model stays as it is.",
            f"Padding and a real EOS share id {pad.id}, and only the mask tells them apart, so always pass it.",
        )
    if preview.kind == "register-pad":
        return Remark("good", "The model stays as it is.", f"It already has {pad.token}, with an id of its own.")
    if pad.id < checkpoint.unchanged.facts.size:
        return Remark(
            "warning",
            f"{pad.token} is already in the vocabulary.",
            "Wherever a text holds it, it would now be split off and taken for padding. Choose another string.",
        )
    if missing is None:
        return Remark(
            "note",
            "The model may have to grow.",
            "There is no config.json to say how many embedding rows it has. The script resizes only if it must.",
        )
    assert checkpoint.model
    return Remark(
        "good",
        "The model need not grow.",
        f"Its table has {checkpoint.model.rows:,} rows, so id {pad.id} takes a spare one, which is untrained. "
        "Do not resize to len(tokenizer): that would shrink it.",
    )


def resize_caveat(preview: Preview) -> str | None:
    return RESIZE_CAVEAT if preview.kind == "add-pad" and rows_to_add(preview) != 0 else None


def download_caveat(preview: Preview) -> str | None:
    """What a tokenizer's files cannot, or here do not, carry."""
    case = preview.batch.case
    if engine := preview.batch.checkpoint.facts.engine:
        return f"There is no download, since {engine.library} does not pad: keep this PAD in your code."
    if collator_class(preview.batch) == "DataCollatorForSeq2Seq":
        return "A tokenizer cannot carry a label rule: keep that in your code."
    if rows_to_add(preview):
        return "The zip holds no model: resize yours too."
    return "The zip does not set the side: keep that in your code." if case.padding_side else None


def short_code(preview: Preview) -> str:
    """The lines that matter. `fix_script` gives the whole."""
    case, checkpoint = preview.batch.case, preview.batch.checkpoint
    assert checkpoint.facts.pad
    lines = [pad_line(preview.kind, checkpoint.facts.pad.token)]
    if rows_to_add(preview):
        lines.append("model.resize_token_embeddings(len(tokenizer))")
    lines.append("model.config.pad_token_id = tokenizer.pad_token_id")
    if case.padding_side:
        lines.append(f'tokenizer.padding_side = "{case.padding_side}"')
    if appends_eos(case, checkpoint):
        lines.append("example = tokenizer(text + tokenizer.eos_token)")
    if collator_class(preview.batch) == "DataCollatorForSeq2Seq" and case.label_rule == "mask":
        lines.append('example["labels"] = list(example["input_ids"])')
    if collator_class(preview.batch):
        lines.append(collator_line(preview.batch))
    return "\n".join(lines)
