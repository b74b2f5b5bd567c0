"""Rules about a checkpoint's own files. Each gives its remedy as code or as an edit to a named file."""

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.checkpoints.files import read_json
from tokviz.checkpoints.vocabulary import agreement
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Fix
from tokviz.findings.registry import reports, rule
from tokviz.findings.settings.padding import first_pad_line, pad_fixes
from tokviz.snippets import literal
from tokviz.snippets.fix_script import RESIZE
from tokviz.snippets.tokenizer_lines import from_pretrained
from tokviz.wording import count, listing, quote, visible


def _edit(label: str, file: str, line: str) -> tuple[Fix, ...]:
    return (Fix(label, advice=f"Set this in {file}.", code=line),)


@rule("no-pad-token", "note", "checkpoint")
def no_pad_token(checkpoint: Checkpoint) -> Fault | None:
    """There is no PAD.

    Fix: give it one.
    """
    if checkpoint.facts.pad:
        return None
    is_new = pad_fixes(checkpoint)[0].set["pad_fix"] == "add-pad"
    code = first_pad_line(checkpoint) + (f"\n{RESIZE}" if is_new else "")
    fix = Fix("Give it one", advice="The Fix padding page compares the ways.", code=code)
    return Fault("There is no PAD token,", "so any call that pads raises.", fixes=(fix,))


@rule("processor-not-loaded", "warning", "checkpoint")
def processor_not_loaded(checkpoint: Checkpoint) -> Fault | None:
    """The checkpoint takes pictures, and its processor cannot be loaded."""
    if checkpoint.processor_fault is None:
        return None
    return Fault(
        f"Only the tokenizer was checked, as {visible(checkpoint.processor_fault[:300])}.",
        "The tokens of pictures cannot be counted without the processor.",
    )


@rule("pad-not-registered", "warning", "checkpoint")
def pad_not_registered(checkpoint: Checkpoint) -> Fault | None:
    """No PAD is set, but the vocabulary holds a reserved one.

    Fix: edit `tokenizer_config.json`.
    """
    reserved = checkpoint.facts.reserved_pad
    if reserved is None:
        return None
    return Fault(
        f"The vocabulary holds {reserved.token} (id {reserved.id}), but it is not set as the PAD.",
        "People may pad with EOS or add a token, though neither is needed.",
        fixes=_edit("Register it", "tokenizer_config.json", f'"pad_token": {literal(reserved.token)}'),
    )


@rule("pad-is-eos", "note", "checkpoint")
def pad_is_eos(checkpoint: Checkpoint) -> Fault | None:
    """The two share an id.

    Fix: labels by mask.
    """
    pad, eos = checkpoint.facts.pad, checkpoint.facts.eos
    if pad is None or eos is None or pad.id != eos.id:
        return None
    code = (
        "from transformers import DataCollatorForSeq2Seq\n\n"
        'example["labels"] = list(example["input_ids"])\ncollator = DataCollatorForSeq2Seq(tokenizer)'
    )
    return Fault(
        f"PAD and EOS share id {pad.id}.",
        "In training, labels that hide every PAD id hide the real EOS too.",
        fixes=(Fix("Label by the mask", advice="This collator hides only the padding.", code=code),),
    )


@rule("special-id-mismatch", "warning", "checkpoint", "format")
def special_id_mismatch(checkpoint: Checkpoint) -> Fault | None:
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
            advice=f"If the tokenizer is right, set this in {_place(checkpoint, file, f'{role}_token_id')}.",
            # The other ids at which generation stops may be needed too.
            code=f'"{role}_token_id": {[special.id, *ids] if role == "eos" and len(ids) > 1 else special.id}',
        )
        for file, role, special, ids in clashes
    )
    details = (
        f"{role.upper()} is {special.id} ({special.token}) here and {listing(map(str, ids))} in {file}."
        for file, role, special, ids in clashes
    )
    headline = "The tokenizer and the model disagree on a special id."
    return Fault(headline, " ".join(details), fixes=tuple(fixes))


def _place(checkpoint: Checkpoint, file: str, key: str) -> str:
    """A composite model reads the key from a part of its config."""
    folder = checkpoint.model_origin and checkpoint.model_origin.folder
    config = read_json(folder, file, checkpoint.origin.name) if folder else {}
    parts = (name for name in ("decoder", "generator", "text_config") if key in (config.get(name) or ()))
    return file if config.get(key) is not None else next((f"{quote(name)} of {file}" for name in parts), file)


@rule("id-out-of-range", "warning", "checkpoint", "format")
def id_out_of_range(checkpoint: Checkpoint) -> Fault | None:
    """The tokenizer has more ids than the model has rows.

    Fix: resize.
    """
    rows, size = checkpoint.model and checkpoint.model.rows, checkpoint.facts.size
    if not rows or size <= rows:
        return None
    beyond = listing(checkpoint.tokens(list(range(rows, min(size, rows + 3)))))
    if checkpoint.head == "CTC" and checkpoint.model_origin:  # It has no embeddings, and resizing them raises.
        load = from_pretrained(
            "model = AutoModelForCTC", checkpoint.model_origin, vocab_size=size, ignore_mismatched_sizes=True
        )
        code = f"from transformers import AutoModelForCTC\n\n{load}"
        return Fault(
            f"The tokenizer has {count(size, 'id')}, and the model {count(rows, 'output')}.",
            f"A label with one of the last ids, such as {beyond}, raises a ValueError.",
            fixes=(Fix("Replace the head", advice="The whole head starts untrained. Save the model.", code=code),),
        )
    return Fault(
        f"The tokenizer has {count(size, 'id')}, and the model {count(rows, 'embedding row')}.",
        f"A text that yields one of the last ids, such as {beyond}, raises an IndexError.",
        fixes=(Fix("Resize the embeddings", advice="New rows start untrained. Save the model.", code=RESIZE),),
    )


@rule("no-length-limit", "note", "checkpoint")
def no_length_limit(checkpoint: Checkpoint) -> Fault | None:
    """`model_max_length` is the placeholder.

    Fix: edit `tokenizer_config.json`.
    """
    if checkpoint.facts.limit is not None:
        return None
    headline = "model_max_length is the placeholder 1e30,"
    detail = "so truncation=True does nothing unless max_length is given."
    return Fault(headline, detail, fixes=_set_limit(checkpoint))


@rule("length-limit-mismatch", "warning", "checkpoint")
def length_limit_mismatch(checkpoint: Checkpoint) -> Fault | None:
    """`model_max_length` is above the model's positions.

    Fix: edit `tokenizer_config.json`.
    """
    limit, positions = checkpoint.facts.limit, checkpoint.model and checkpoint.model.positions
    if limit is None or not positions or limit <= positions:
        return None
    headline = f"model_max_length is {limit:,}, and the model has {count(positions, 'position')}."
    detail = "truncation=True leaves rows too long."
    return Fault(headline, detail, fixes=_set_limit(checkpoint))


def _set_limit(checkpoint: Checkpoint) -> tuple[Fix, ...]:
    positions = checkpoint.model and checkpoint.model.positions
    if not positions:
        advice = "Set model_max_length in tokenizer_config.json to the length that the model was trained on."
        return (Fix("Set the limit", advice=advice),)
    return _edit("Set the limit", "tokenizer_config.json", f'"model_max_length": {positions}')


@rule("baked-in-settings", "note", "checkpoint")
def baked_in_settings(checkpoint: Checkpoint) -> Fault | None:
    """`tokenizer.json` holds padding or truncation.

    Fix: edit that file.
    """
    file = tokenizer_file(checkpoint)
    if file is None or not (file.padding or file.truncation):
        return None
    settings = [f"truncation to {file.truncation['max_length']:,}"] if file.truncation else []
    settings += [f"padding to {file.padding['length'] or 'the longest'}"] if file.padding else []
    return Fault(
        f"tokenizer.json holds {listing(settings)}.",
        "transformers overrides that, but servers and users of the tokenizers library get it.",
        fixes=_edit("Clear them", "tokenizer.json", '"truncation": null,\n"padding": null'),
    )


@reports("model-mismatch", "warning", "checkpoint")
def model_mismatch(checkpoint: Checkpoint, of_the_model: Checkpoint) -> Fault | None:
    """The same ids mean other tokens in the tokenizer of `model`, or of an adapter's base.

    Fix: the model's own tokenizer.
    """
    found = agreement(checkpoint, of_the_model)
    if not found.clashing:
        return None
    name = of_the_model.origin.name
    fix = Fix(
        "Use the model's own",
        advice="Load the model's tokenizer.",
        code="from transformers import AutoTokenizer\n\n"
        + from_pretrained("tokenizer = AutoTokenizer", of_the_model.origin),
    )
    return Fault(f"These ids are not those of {name}.", str(found), fixes=(fix,))


@reports("template-fails", "warning", "checkpoint")
def template_fails(error: TokvizError) -> Fault:
    """The chat template raises on a question and its answer."""
    return Fault("The chat template fails on a plain chat.", str(error))
