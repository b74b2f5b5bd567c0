"""Finding a model's safetensors files, saying what they cost, and fetching them."""

import shutil
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.machinery import PathFinder
from inspect import signature
from pathlib import Path
from typing import Any, Literal

from tokviz.checkpoints import Checkpoint, Policy
from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.files import read_json
from tokviz.checkpoints.loading import hub
from tokviz.checkpoints.loading.locating import is_among
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.proof.memory import free_bytes
from tokviz.proof.process import held_bytes
from tokviz.wording import listing

ProofKind = Literal["decoder", "classifier", "encoder", "encoder-decoder"]

SMALL_MODELS: dict[ProofKind, str] = {
    "decoder": "distilbert/distilgpt2",
    "classifier": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "encoder-decoder": "google-t5/t5-small",
}
_FILES = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
# Room for the activations and logits of a proof.
_WORKING_BYTES = 2**30


class UnsuitableModelError(TokvizError):
    """This model cannot be run here, but `instead` is a small one of the same kind."""

    def __init__(self, cause: str, kind: ProofKind) -> None:
        self.instead = SMALL_MODELS[kind]
        super().__init__(f"{cause}: try {self.instead}, a small model of the same kind.", checkpoint=self.instead)


@dataclass(frozen=True)
class Weights:
    origin: Origin
    kind: ProofKind
    # The files that are still to be downloaded, with their sizes.
    missing: tuple[tuple[str, int], ...]

    @property
    def download_bytes(self) -> int:
        return sum(size for _, size in self.missing)


def megabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def proof_kind(checkpoint: Checkpoint) -> ProofKind:
    architecture = (checkpoint.model and checkpoint.model.architecture) or ""
    return "classifier" if architecture.endswith("ForSequenceClassification") else checkpoint.kind


def find_weights(checkpoint: Checkpoint, policy: Policy) -> Weights:
    """What a proof needs, found without downloading it. Raises `TokvizError` where there can be no proof."""
    origins = filter(None, (checkpoint.origin, checkpoint.model_origin))
    if policy.is_guest and not all(is_among(each, policy.models) for each in origins):
        runs = f"runs only {listing(policy.models)}: pick that, or" if policy.models else "does not run models:"
        allowed = next(iter(policy.models), None)
        raise TokvizError(f"This server {runs} run tokviz on your own machine for the proof.", checkpoint=allowed)
    if PathFinder.find_spec("torch") is None:  # The app hides torch from its own imports.
        raise TokvizError(
            "The proof needs torch: start again with “python run.py”, without --no-torch, "
            "or run “pip install torch” in the environment that tokviz is in."
        )
    origin, kind = checkpoint.model_origin, proof_kind(checkpoint)
    if origin is None or origin.folder is None or origin.kind in ("demo", "upload"):
        raise UnsuitableModelError(f"{checkpoint.origin.name} is a tokenizer without a model", kind)
    if origin.subfolder:
        raise UnsuitableModelError(f"The proof runs no model from a subfolder of {origin.name}", kind)
    config = read_json(origin.folder, "config.json", origin.name)
    if config.keys() & {"num_mel_bins", "conv_dim", "image_size"}:
        raise UnsuitableModelError(f"{origin.name} reads sound or images, not padded text", kind)
    if "quantization_config" in config:
        raise UnsuitableModelError(f"{origin.name} is quantised, and the proof compares full-precision numbers", kind)
    here = {file.name: file.stat().st_size for file in origin.folder.iterdir() if is_weights(file.name)}
    is_whole = "model.safetensors" in here or origin.kind != "hub"
    sizes = here if is_whole else _sizes_on_hub(origin, policy)
    if not sizes:
        raise UnsuitableModelError(
            f"{origin.name} has no safetensors weights, the only kind that cannot run code", kind
        )
    weights = Weights(origin, kind, tuple((name, size) for name, size in sizes.items() if name not in here))
    _check_fit(weights, sum(sizes.values()), config)
    return weights


def is_weights(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _FILES)


def _sizes_on_hub(origin: Origin, policy: Policy) -> dict[str, int]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        files = hub.describe(origin.name, origin.revision, policy).siblings or ()
        urls = {
            file.rfilename: hf_hub_url(origin.name, file.rfilename, revision=origin.revision)
            for file in files
            if is_weights(file.rfilename)
        }
        token = hub.access(policy)["token"]
        return {name: get_hf_file_metadata(url, token=token, timeout=20).size or 0 for name, url in urls.items()}
    except Exception as error:  # The HTTP client's errors share no base class with the Hub's.
        raise hub.explain(error, origin.name, origin.revision, policy, "the weights of ") from error


def _check_fit(weights: Weights, size: int, config: dict[str, Any]) -> None:
    assert weights.origin.folder
    # The proof runs in float32, so that rounding is far smaller than what it looks for.
    is_half = "16" in str(config.get("dtype") or config.get("torch_dtype"))
    needs = size * (2 if is_half else 1) + _WORKING_BYTES
    free = free_bytes() + held_bytes()
    if needs > free:
        cause = f"{weights.origin.name} needs about {megabytes(needs)} of memory, and {megabytes(free)} is free"
        raise UnsuitableModelError(cause, weights.kind)
    if weights.download_bytes > (disk := shutil.disk_usage(weights.origin.folder).free):
        cause = (
            f"{weights.origin.name} needs {megabytes(weights.download_bytes)} of disk, and {megabytes(disk)} is free"
        )
        raise UnsuitableModelError(cause, weights.kind)


def fetch(weights: Weights, policy: Policy, progress: Progress) -> Path:
    """The folder with the model's config and weights."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    origin, total, done = weights.origin, weights.download_bytes, 0
    assert origin.folder

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)

        def update(self, received: int = 1) -> None:
            nonlocal done
            done = min(done + received, total)
            progress(f"Downloading {megabytes(done)} of {megabytes(total)}", done / (total or 1))

    folder = origin.folder
    # Older versions of the Hub's client take no progress class.
    options: dict[str, Any] = {"tqdm_class": Reporter} if "tqdm_class" in signature(hf_hub_download).parameters else {}
    for name, _ in weights.missing:
        progress(f"Downloading {megabytes(total)}", None)
        try:
            file = hf_hub_download(origin.name, name, revision=folder.name, **options, **hub.access(policy))
        except Exception as error:
            raise hub.explain(error, origin.name, origin.revision, policy, "the weights of ") from error
        folder = Path(file).parent
    return folder
