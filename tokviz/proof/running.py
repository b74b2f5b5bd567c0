"""The model runs, in the process that `process.py` starts. This is the only module that imports torch."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

import torch
import transformers

from tokviz.errors import first_line
from tokviz.proof.attention import Attention
from tokviz.proof.inputs import NEW_TOKENS, ModelInputs
from tokviz.proof.outcome import Proof, Reading, Trial, Way
from tokviz.proof.process import ModelFault
from tokviz.workers import call_back

_CLASSES = {
    "decoder": "AutoModelForCausalLM",
    "classifier": "AutoModelForSequenceClassification",
    "encoder": "AutoModel",
    "encoder-decoder": "AutoModelForSeq2SeqLM",
}
_MOST_BARRED = 4
# A difference below this share of the largest value is float32 rounding.
_ROUNDING = 1e-4
_loaded: dict[tuple[Any, ...], Any] = {}


@dataclass(frozen=True)
class _Answer:
    numbers: Any
    output: str
    # What must be equal for the output to count as the same.
    essence: Any


def prove(inputs: ModelInputs) -> Proof:
    """Run the rows alone, and padded on each side with and without the mask."""
    model, notes = _model(inputs), list(inputs.notes)
    ways = [Way(side, mask) for side in ("left", "right") for mask in (True, False)]
    if inputs.counts_columns and "position_ids" in inspect.signature(model.forward).parameters:
        ways.insert(1, Way("left", True, position_ids=True))
    answers = []
    with torch.inference_mode():
        call_back("progress", "Running each text alone", 0)
        alone, barred = _run_alone(model, inputs)
        if barred:
            notes.append("The model would write only line breaks or spaces, so the proof bars those in every run.")
        for step, way in enumerate(ways, 1):
            call_back("progress", f"Padding on the {way}", step / (len(ways) + 1))
            padded = _run(model, inputs, way, barred)
            answers.append([_reading(way, *pair) for pair in zip(alone, padded, strict=True)])
        untrained = tuple(call_back("tokens", _untrained(model, inputs.read)))
    by_row = zip(inputs.labels, inputs.rows, alone, zip(*answers, strict=True), strict=True)
    trials = (
        Trial(label, len(row.real), inputs.width, answer.output, readings) for label, row, answer, readings in by_row
    )
    return Proof(inputs.kind, tuple(trials), tuple(notes), untrained)


def attend(inputs: ModelInputs) -> Attention:
    """The weights of one row as it stands, with the right mask, and with its own wrong one or else with none."""
    model, (row,) = _model(inputs), inputs.rows
    call_back("progress", "Running the row", None)
    fields = {"input_ids": row.input_ids, "position_ids": row.position_ids}
    if getattr(model.config, "type_vocab_size", 0) > 1:
        fields["token_type_ids"] = row.token_type_ids
    tensors = {name: torch.tensor([values] * 2) for name, values in fields.items() if values}
    masks = torch.tensor([row.content, [1] * len(row) if row.attention_mask == row.content else row.attention_mask])
    reader = model.get_encoder() if inputs.kind == "encoder-decoder" else model.base_model
    with torch.inference_mode():
        layers = getattr(reader(**tensors, attention_mask=masks, output_attentions=True), "attentions", None)
    if not layers or any(layer is None or layer.shape[-2:] != (len(row), len(row)) for layer in layers):
        raise ModelFault("does not give a square of attention weights")
    masked, unmasked = torch.stack(list(layers), dim=1).numpy()
    return Attention(masked, unmasked, tuple(row.content), tuple(row.attention_mask))


def _model(inputs: ModelInputs) -> Any:
    """The one model that is kept. A resized model is loaded anew, so that no proof sees another's rows."""
    folder, kind, rows = inputs.folder, inputs.kind, inputs.grown
    key = (folder, kind, rows, max(file.stat().st_mtime_ns for file in folder.glob("*.safetensors")))
    if key not in _loaded:
        call_back("progress", "Loading the model", None)
        _loaded.clear()
        try:
            model = getattr(transformers, _CLASSES[kind]).from_pretrained(
                folder,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                dtype=torch.float32,
                # A config could otherwise name an attention kernel to download and run.
                attn_implementation="eager",
            )
        except Exception as error:
            raise ModelFault(f"does not load ({first_line(error)})") from error
        if rows:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                model.resize_token_embeddings(rows)
        # Plain greedy decoding, whatever sampling or penalties the checkpoint asks for.
        model.generation_config = _greedy(model.generation_config) if model.can_generate() else None
        _loaded[key] = model.eval()
    _loaded[key].config.pad_token_id = inputs.pad
    return _loaded[key]


def _greedy(config: Any) -> Any:
    kept = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")
    return transformers.GenerationConfig(**{key: getattr(config, key) for key in kept}, max_new_tokens=NEW_TOKENS)


def _run_alone(model: Any, inputs: ModelInputs) -> tuple[list[_Answer], list[int]]:
    """Each row's answer, and the blank tokens that had to be barred for the model to write something to compare."""
    barred: list[int] = []
    singles = [replace(inputs, rows=[row], width=len(row.real)) for row in inputs.rows]
    while True:
        alone = [_run(model, single, Way("right", True), barred)[0] for single in singles]
        blank = {id for answer in alone if answer.output.isspace() for id in answer.essence}
        if not blank or len(barred) > _MOST_BARRED:
            return alone, barred
        barred = [*barred, *blank]


def _run(model: Any, inputs: ModelInputs, way: Way, barred: list[int]) -> list[_Answer]:
    kind, rows, width, pad = inputs.kind, inputs.rows, inputs.width, inputs.pad
    assert pad is not None
    lengths = [len(row.real) for row in rows]
    places = [slice(width - length, width) if way.side == "left" else slice(0, length) for length in lengths]

    def padded(fields: list[list[int]], filler: int) -> Any:
        tensor = torch.full((len(rows), width), filler)
        for line, row, field, place in zip(tensor, rows, fields, places, strict=True):
            line[place] = torch.tensor(field[row.real.start : row.real.stop])
        return tensor

    # Ones stand for a mask that is left out, since `generate` would otherwise guess one from the PAD id.
    tensors = {
        "input_ids": padded([row.input_ids for row in rows], pad),
        "attention_mask": padded([row.content for row in rows], 0 if way.mask else 1),
    }
    forward = dict(tensors)
    if way.position_ids:
        forward["position_ids"] = (tensors["attention_mask"].cumsum(-1) - 1).clamp(min=0)
    if rows[0].token_type_ids and getattr(model.config, "type_vocab_size", 0) > 1:
        forward["token_type_ids"] = padded([row.token_type_ids or [] for row in rows], 0)
    values = (model.get_encoder() if kind == "encoder-decoder" else model)(**forward)[0]
    if kind == "classifier":
        return [_classes(logits, model.config) for logits in values]
    real = [line[place] for line, place in zip(values, places, strict=True)]
    if kind == "encoder":
        return [_Answer(numbers, "", None) for numbers in real]
    generated = model.generate(**tensors, pad_token_id=pad, suppress_tokens=barred or None)
    written = generated[:, width if kind == "decoder" else 1 :].tolist()
    return [_written(numbers, ids, inputs.stop_ids) for numbers, ids in zip(real, written, strict=True)]


def _classes(logits: Any, config: Any) -> _Answer:
    if len(logits) == 1:
        output = f"score {logits.item():.4f}"
    else:
        chances = logits.sigmoid() if config.problem_type == "multi_label_classification" else logits.softmax(-1)
        shown = sorted(chances.topk(min(len(chances), 3)).indices.tolist())
        output = " · ".join(f"{config.id2label[index]} {chances[index]:.4f}" for index in shown)
    return _Answer(logits, output, output)


def _written(numbers: Any, ids: list[int], stops: tuple[int, ...]) -> _Answer:
    """A finished row is filled with padding while the others go on, so it is cut after its stop."""
    stop = next((at for at, id in enumerate(ids) if id in stops), len(ids))
    return _Answer(numbers, call_back("decode", ids[: stop + 1]), ids[: stop + 1])


def _reading(way: Way, alone: _Answer, padded: _Answer) -> Reading:
    difference = (alone.numbers - padded.numbers).abs().max().item()
    same_numbers = difference <= _ROUNDING * max(alone.numbers.abs().max().item(), 1)
    same_output = same_numbers if not isinstance(alone.essence, list) else alone.essence == padded.essence
    return Reading(way, padded.output, same_output, difference, same_numbers)


def _untrained(model: Any, read: frozenset[int]) -> list[int]:
    norms = model.get_input_embeddings().weight.norm(dim=1)
    floor = norms.median() / 100
    return [id for id in sorted(read) if id < len(norms) and norms[id] <= floor]
