"""The model runs. This is the only module that imports torch."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from tokviz.encoding import Batch, Row
from tokviz.errors import TokvizError, first_line
from tokviz.jobs import Progress
from tokviz.proof.outcome import Proof, Reading, Trial, Way
from tokviz.proof.weights import ProofKind, UnsuitableModelError, loaded
from tokviz.wording import count

_CLASSES = {
    "decoder": "AutoModelForCausalLM",
    "classifier": "AutoModelForSequenceClassification",
    "encoder": "AutoModel",
    "encoder-decoder": "AutoModelForSeq2SeqLM",
}
_MOST_ROWS = 4
_WIDEST = 1024
_MOST_LOGITS = 10**8
_NEW_TOKENS = 8
_MOST_BARRED = 4
# A difference below this share of the largest value is float32 rounding.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class _Answer:
    numbers: Any
    output: str
    # What must be equal for the output to count as the same.
    essence: Any


def prove(batch: Batch, folder: Path, kind: ProofKind, progress: Progress) -> Proof:
    """Run some of the batch's rows alone, and padded on each side with and without the mask."""
    checkpoint = batch.checkpoint
    assert checkpoint.facts.pad
    numbers, width, notes = _choose_rows(batch, kind)
    rows = [batch.rows[number] for number in numbers]
    progress("Loading the model", None)
    needed = max(checkpoint.facts.pad.id, *(id for row in rows for id in row.input_ids)) + 1
    grows = bool(checkpoint.model and checkpoint.model.rows and needed > checkpoint.model.rows)
    model = _model(folder, kind, needed if grows else None, checkpoint.origin.name)
    model.config.pad_token_id = checkpoint.facts.pad.id
    if grows:
        notes.append(f"The embeddings were resized to {needed:,} rows, in memory only.")
    ways = [Way(side, mask) for side in ("left", "right") for mask in (True, False)]
    shifts = checkpoint.model and checkpoint.model.positions_follow_columns
    if shifts and "position_ids" in inspect.signature(model.forward).parameters:
        ways.insert(1, Way("left", True, position_ids=True))
    answers = []
    with torch.inference_mode():
        progress("Running each text alone", 0)
        alone, barred = _run_alone(model, kind, batch, rows)
        if barred:
            notes.append("The model would write only line breaks or spaces, so the proof bars those in every run.")
        for step, way in enumerate(ways, 1):
            progress(f"Padding on the {way}", step / (len(ways) + 1))
            padded = _run(model, kind, batch, rows, width, way, barred)
            answers.append([_reading(way, *pair) for pair in zip(alone, padded, strict=True)])
        untrained = _untrained(model, batch)
    trials = (
        Trial(batch.row_label(number), len(row.real), width, own.output, readings)
        for number, row, own, readings in zip(numbers, rows, alone, zip(*answers, strict=True), strict=True)
    )
    return Proof(kind, tuple(trials), tuple(notes), untrained)


def _choose_rows(batch: Batch, kind: ProofKind) -> tuple[list[int], int, list[str]]:
    """The rows that have padding to prove anything about, the width to pad them to, and notes on that choice."""
    checkpoint = batch.checkpoint
    widest = min(checkpoint.limit or _WIDEST, _WIDEST) - (_NEW_TOKENS if kind == "decoder" else 0)
    filled = [number for number, row in enumerate(batch.rows) if row.real]
    if not filled:
        raise TokvizError("Every text is empty, so there is nothing to run: type one.")
    notes = []
    width = batch.width
    if all(len(batch.rows[number].real) == width for number in filled):
        width += 8
        notes.append("No row has padding, so the proof adds some.")
    if width > widest:
        width = widest
        notes.append(f"The proof pads to {width:,} at most.")
    padded = [number for number in filled if len(batch.rows[number].real) < width]
    if not padded:
        raise TokvizError(
            f"The proof needs a text of fewer than {widest:,} tokens, to leave room for padding: add one."
        )
    most = max(min(_MOST_ROWS, _MOST_LOGITS // (width * checkpoint.facts.size)), 1) if kind == "decoder" else _MOST_ROWS
    if len(padded) > most:
        notes.append(f"It ran the first {count(most, 'padded row')} of {len(padded):,}.")
    return padded[:most], width, notes


def _model(folder: Path, kind: ProofKind, rows: int | None, name: str) -> Any:
    """The one model that is kept. A resized model is loaded anew, so that no proof sees another's rows."""
    key = (folder, kind, rows, max(file.stat().st_mtime_ns for file in folder.glob("*.safetensors")))
    if key not in loaded:
        loaded.clear()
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
            raise UnsuitableModelError(f"The model of {name} does not load ({first_line(error)})", kind) from error
        if rows:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                model.resize_token_embeddings(rows)
        # Plain greedy decoding, whatever sampling or penalties the checkpoint asks for.
        model.generation_config = _greedy(model.generation_config) if model.can_generate() else None
        loaded[key] = model.eval()
    return loaded[key]


def _greedy(config: Any) -> Any:
    kept = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")
    return transformers.GenerationConfig(**{key: getattr(config, key) for key in kept}, max_new_tokens=_NEW_TOKENS)


def _run_alone(model: Any, kind: ProofKind, batch: Batch, rows: list[Row]) -> tuple[list[_Answer], list[int]]:
    """Each row's answer, and the blank tokens that had to be barred for the model to write something to compare."""
    barred: list[int] = []
    while True:
        alone = [_run(model, kind, batch, [row], len(row.real), Way("right", True), barred)[0] for row in rows]
        blank = {id for answer in alone if answer.output.isspace() for id in answer.essence}
        if not blank or len(barred) > _MOST_BARRED:
            return alone, barred
        barred = [*barred, *blank]


def _run(
    model: Any, kind: ProofKind, batch: Batch, rows: list[Row], width: int, way: Way, barred: list[int]
) -> list[_Answer]:
    assert batch.checkpoint.facts.pad
    pad = batch.checkpoint.facts.pad.id
    lengths = [len(row.real) for row in rows]
    places = [slice(width - length, width) if way.side == "left" else slice(0, length) for length in lengths]

    def padded(fields: list[list[int]], filler: int) -> Any:
        tensor = torch.full((len(rows), width), filler)
        for line, row, field, place in zip(tensor, rows, fields, places, strict=True):
            line[place] = torch.tensor(field[row.real.start : row.real.stop])
        return tensor

    # Ones stand for a mask that is left out, since `generate` would otherwise guess one from the PAD id.
    inputs = {
        "input_ids": padded([row.input_ids for row in rows], pad),
        "attention_mask": padded([row.attention_mask for row in rows], 0 if way.mask else 1),
    }
    forward = dict(inputs)
    if way.position_ids:
        forward["position_ids"] = (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)
    if rows[0].token_type_ids and getattr(model.config, "type_vocab_size", 0) > 1:
        forward["token_type_ids"] = padded([row.token_type_ids or [] for row in rows], 0)
    values = (model.get_encoder() if kind == "encoder-decoder" else model)(**forward)[0]
    if kind == "classifier":
        return [_classes(logits, model.config) for logits in values]
    real = [line[place] for line, place in zip(values, places, strict=True)]
    if kind == "encoder":
        return [_Answer(numbers, "", None) for numbers in real]
    generated = model.generate(**inputs, pad_token_id=pad, suppress_tokens=barred or None)
    written = generated[:, width if kind == "decoder" else 1 :].tolist()
    return [_written(numbers, ids, batch) for numbers, ids in zip(real, written, strict=True)]


def _classes(logits: Any, config: Any) -> _Answer:
    if len(logits) == 1:
        output = f"score {logits.item():.4f}"
    else:
        chances = logits.sigmoid() if config.problem_type == "multi_label_classification" else logits.softmax(-1)
        shown = sorted(chances.topk(min(len(chances), 3)).indices.tolist())
        output = " · ".join(f"{config.id2label[index]} {chances[index]:.4f}" for index in shown)
    return _Answer(logits, output, output)


def _written(numbers: Any, ids: list[int], batch: Batch) -> _Answer:
    """A finished row is filled with padding while the others go on, so it is cut after its stop."""
    stops = batch.checkpoint.model.stop_ids if batch.checkpoint.model else ()
    stop = next((at for at, id in enumerate(ids) if id in stops), len(ids))
    return _Answer(numbers, batch.checkpoint.decode(ids[: stop + 1]), ids[: stop + 1])


def _reading(way: Way, alone: _Answer, padded: _Answer) -> Reading:
    difference = (alone.numbers - padded.numbers).abs().max().item()
    same_numbers = difference <= _ROUNDING * max(alone.numbers.abs().max().item(), 1)
    same_output = same_numbers if not isinstance(alone.essence, list) else alone.essence == padded.essence
    return Reading(way, padded.output, same_output, difference, same_numbers)


def _untrained(model: Any, batch: Batch) -> tuple[str, ...]:
    norms = model.get_input_embeddings().weight.norm(dim=1)
    floor = norms.median() / 100
    read = {id for row in batch.rows for id, seen in zip(row.input_ids, row.attention_mask, strict=True) if seen}
    return tuple(batch.checkpoint.tokens([id for id in sorted(read) if id < len(norms) and norms[id] <= floor]))
