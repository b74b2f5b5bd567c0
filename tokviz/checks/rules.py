"""Rules about a checkpoint's own files. Each gives its remedy as code or as an edit to a named file."""

from collections.abc import Callable

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.checkpoints.vocabulary import agreement
from tokviz.errors import TokvizError
from tokviz.findings import Finding, Fix
from tokviz.findings.settings.padding import first_pad_line
from tokviz.findings.text.formats import pattern_guessed
from tokviz.snippets import literal
from tokviz.snippets.fix_script import RESIZE
from tokviz.wording import count, listing


def _edit(label: str, file: str, line: str) -> tuple[Fix, ...]:
    return (Fix(label, advice=f"Set this in {file}.", code=line),)


def no_pad_token(checkpoint: Checkpoint) -> Finding | None:
    """There is no PAD.

    Fix: give it one.
    """
    if checkpoint.facts.pad:
        return None
    fix = Fix("Give it one", advice="The Fix padding page compares the ways.", code=first_pad_line(checkpoint))
    return Finding("no-pad-token", "note", "There is no PAD token,", "so any call that pads raises.", fixes=(fix,))


def pad_not_registered(checkpoint: Checkpoint) -> Finding | None:
    """No PAD is set, but the vocabulary holds a reserved one.

    Fix: edit `tokenizer_config.json`.
    """
    reserved = checkpoint.facts.reserved_pad
    if reserved is None:
        return None
    return Finding(
        "pad-not-registered",
        "warning",
        f"The vocabulary holds {reserved.token} (id {reserved.id}), but it is not set as the PAD.",
        "People will pad with EOS or add a token, though neither is needed.",
        fixes=_edit("Register it", "tokenizer_config.json", f'"pad_token": {literal(reserved.token)}'),
    )


def pad_is_eos(checkpoint: Checkpoint) -> Finding | None:
    """The two share an id.

    Fix: labels by mask.
    """
    pad, eos = checkpoint.facts.pad, checkpoint.facts.eos
    if pad is None or eos is None or pad.id != eos.id:
        return None
    code = 'example["labels"] = list(example["input_ids"])\ncollator = DataCollatorForSeq2Seq(tokenizer)'
    return Finding(
        "pad-is-eos",
        "note",
        f"PAD and EOS share id {pad.id}.",
        "In training, labels that hide every PAD id hide the real EOS too.",
        fixes=(Fix("Label by the mask", advice="This collator hides only the padding.", code=code),),
    )


def special_id_mismatch(checkpoint: Checkpoint) -> Finding | None:
    """The PAD, BOS or EOS id contradicts `config.json` or `generation_config.json`.

    Fix: edit that file.
    """
    declared = checkpoint.model.declared_ids if checkpoint.model else {}
    clashes = [
        (file, role, special, ids)
        for (file, role), ids in declared.items()
        if (special := getattr(checkpoint.facts, role)) and special.id not in ids
    ]
    if not clashes:
        return None
    fixes = (
        Fix(
            f"Mend {role.upper()} in {file}",
            advice=f"If the tokenizer is right, set this in {file}.",
            code=f'"{role}_token_id": {special.id}',
        )
        for file, role, special, _ in clashes
    )
    details = (
        f"{role.upper()} is {special.id} ({special.token}) here and {listing(map(str, ids))} in {file}."
        for file, role, special, ids in clashes
    )
    headline = "The tokenizer and the model disagree on a special id."
    return Finding("special-id-mismatch", "warning", headline, " ".join(details), fixes=tuple(fixes))


def id_out_of_range(checkpoint: Checkpoint) -> Finding | None:
    """The tokenizer has more ids than the model has rows.

    Fix: resize.
    """
    rows, size = checkpoint.model and checkpoint.model.rows, checkpoint.facts.size
    if not rows or size <= rows:
        return None
    beyond = listing(checkpoint.tokens(list(range(rows, min(size, rows + 3)))))
    return Finding(
        "id-out-of-range",
        "warning",
        f"The tokenizer has {count(size, 'id')}, and the model {count(rows, 'embedding row')}.",
        f"A text that yields one of the last ids, such as {beyond}, raises an IndexError.",
        fixes=(Fix("Resize the embeddings", advice="New rows start untrained.", code=RESIZE),),
    )


def no_length_limit(checkpoint: Checkpoint) -> Finding | None:
    """`model_max_length` is the placeholder.

    Fix: edit `tokenizer_config.json`.
    """
    if checkpoint.facts.limit is not None:
        return None
    headline = "model_max_length is the placeholder 1e30,"
    detail = "so truncation=True does nothing unless max_length is given."
    return Finding("no-length-limit", "note", headline, detail, fixes=_set_limit(checkpoint))


def length_limit_mismatch(checkpoint: Checkpoint) -> Finding | None:
    """`model_max_length` is above the model's positions.

    Fix: edit `tokenizer_config.json`.
    """
    limit, positions = checkpoint.facts.limit, checkpoint.model and checkpoint.model.positions
    if limit is None or not positions or limit <= positions:
        return None
    headline = f"model_max_length is {limit:,}, and the model has {count(positions, 'position')}."
    detail = "truncation=True leaves rows too long."
    return Finding("length-limit-mismatch", "warning", headline, detail, fixes=_set_limit(checkpoint))


def _set_limit(checkpoint: Checkpoint) -> tuple[Fix, ...]:
    positions = (checkpoint.model and checkpoint.model.positions) or "the length that the model takes"
    return _edit("Set the limit", "tokenizer_config.json", f'"model_max_length": {positions}')


def baked_in_settings(checkpoint: Checkpoint) -> Finding | None:
    """`tokenizer.json` holds padding or truncation.

    Fix: edit that file.
    """
    file = tokenizer_file(checkpoint)
    if file is None or not (file.padding or file.truncation):
        return None
    settings = [f"truncation to {file.truncation['max_length']:,}"] if file.truncation else []
    settings += [f"padding to {file.padding['length'] or 'the longest'}"] if file.padding else []
    return Finding(
        "baked-in-settings",
        "note",
        f"tokenizer.json holds {listing(settings)}.",
        "transformers overrides that, but servers and users of the tokenizers library get it.",
        fixes=_edit("Clear them", "tokenizer.json", '"truncation": null,\n"padding": null'),
    )


def model_mismatch(checkpoint: Checkpoint, models_own: Checkpoint) -> Finding | None:
    """The same ids mean other tokens in the tokenizer of `model`, or of an adapter's base.

    Fix: the model's own tokenizer.
    """
    found = agreement(checkpoint, models_own)
    if not found.clashing:
        return None
    name = models_own.origin.name
    fix = Fix(
        "Use the model's own",
        advice="Load the model's tokenizer.",
        code=f"tokenizer = AutoTokenizer.from_pretrained({literal(name)})",
    )
    return Finding("model-mismatch", "warning", f"These ids are not those of {name}.", str(found), fixes=(fix,))


def template_fails(error: TokvizError) -> Finding:
    """The chat template raises on a question and its answer.

    Fix: none.
    """
    return Finding("template-fails", "warning", "The chat template fails on a plain chat.", str(error))


RULES: tuple[Callable[[Checkpoint], Finding | None], ...] = (
    pad_not_registered,
    special_id_mismatch,
    id_out_of_range,
    length_limit_mismatch,
    no_length_limit,
    no_pad_token,
    pad_is_eos,
    baked_in_settings,
)
# For a format of another library, whose PAD and limits are in no file of transformers.
ENGINE_RULES: tuple[Callable[[Checkpoint], Finding | None], ...] = (
    pattern_guessed,
    special_id_mismatch,
    id_out_of_range,
)
