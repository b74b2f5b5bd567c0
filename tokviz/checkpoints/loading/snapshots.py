"""A backend, kept on disk as `AutoTokenizer` built it, since importing transformers takes longer than most counts.

A snapshot is made only where the class adds nothing to a plain call and the two agree on the probes. It holds for the
same files under the same libraries.
"""

import ast
import hashlib
import os
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tokviz.checkpoints.checkpoint import Checkpoint, Origin
from tokviz.checkpoints.drift import PROBES
from tokviz.checkpoints.facts.model import ModelFacts
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts
from tokviz.checkpoints.files import TOKENIZER_FILES, file_times
from tokviz.checkpoints.loading import hub
from tokviz.checkpoints.loading.backend_alone import BackendAlone, is_plain_class
from tokviz.checkpoints.loading.cache import load
from tokviz.checkpoints.loading.hub_cache import confirmed_snapshot
from tokviz.checkpoints.loading.lone_files import locate_tokenizer
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import Reference

_MOST_KEPT = 20
_FIELDS = {"return_offsets_mapping": True, "return_special_tokens_mask": True, "return_attention_mask": True}


def load_by_snapshot(reference: Reference) -> Checkpoint:
    """As `load` for the owner of the machine."""
    if reference != Reference(reference.name, reference.revision):
        return load(reference)
    origin = _confirmed_origin(reference) or locate_tokenizer(reference, Policy())
    # Which library reads tekken.json depends on what is installed, and an adapter's model is in another folder.
    if origin.folder is None or any(
        os.path.lexists(origin.folder / name) for name in ("tekken.json", "adapter_config.json")
    ):
        return load(reference)
    with suppress(Exception):  # There is none, or it is damaged, for which the backend raises a bare Exception.
        return _read(_file(origin).read_text(encoding="utf-8"), origin, reference)
    with suppress(OSError):  # A cache can be read-only.
        file, checkpoint = _file(origin), load(reference)
        text = _written(checkpoint)
        if text and _agrees(checkpoint, text, reference) and file == _file(origin):
            _keep(file, text)
    return load(reference)


def _confirmed_origin(reference: Reference) -> Origin | None:
    name, revision = reference.name, reference.revision
    if "/" not in name or hub.parse(name) != (name, None) or os.path.lexists(name):
        return None
    folder = confirmed_snapshot(name, revision, TOKENIZER_FILES)
    return Origin("hub", name, folder, revision) if folder and (folder / "tokenizer.json").exists() else None


def _file(origin: Origin) -> Path:
    from huggingface_hub.constants import HF_HOME

    assert origin.folder
    # The facts are tokviz's own reading, so a change of its code counts too.
    code = [file.stat().st_mtime_ns for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    key = origin, file_times(origin.folder), code, [version(name) for name in ("transformers", "tokenizers")]
    return Path(HF_HOME, "tokviz-snapshots", hashlib.sha256(ascii(key).encode()).hexdigest())


def _written(checkpoint: Checkpoint) -> str | None:
    """The facts as a Python literal on one line, and then the backend."""
    with checkpoint.borrow() as tokenizer:
        if not (checkpoint.facts.has_stages and is_plain_class(type(tokenizer))):
            return None
    facts = asdict(checkpoint.facts)
    facts |= {key: sorted(value) for key, value in facts.items() if isinstance(value, frozenset)}
    with checkpoint.borrow_backend() as backend:
        return f"{(facts, checkpoint.model and asdict(checkpoint.model))!r}\n{backend.to_str()}"


def _read(text: str, origin: Origin, reference: Reference) -> Checkpoint:
    from tokenizers import Tokenizer

    head, _, backend = text.partition("\n")
    facts, model = TypeAdapter(tuple[TokenizerFacts, ModelFacts | None]).validate_python(ast.literal_eval(head))
    tokenizer = BackendAlone(Tokenizer.from_str(backend), facts, lambda: load(reference).copy_tokenizer())
    return Checkpoint(origin, facts, model, origin if model else None, tokenizer)


def _agrees(loaded: Checkpoint, text: str, reference: Reference) -> bool:
    texts = ["", *PROBES, *(f"a {token} b{token}" for token in list(loaded.facts.specials.values())[:50])]

    def behaviour(checkpoint: Checkpoint) -> Any:
        with checkpoint.borrow() as tokenizer:
            calls = [
                dict(tokenizer(texts, add_special_tokens=adds, verbose=False, **_FIELDS)) for adds in (True, False)
            ]
        decoded = [(checkpoint.decode(ids), checkpoint.tokens(ids)) for ids in calls[0]["input_ids"]]
        return checkpoint.facts, checkpoint.model, calls, decoded

    with suppress(Exception):  # A vocabulary can refuse a probe, as when it lacks its UNK.
        return bool(behaviour(loaded) == behaviour(_read(text, loaded.origin, reference)))
    return False


def _keep(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(f".{os.getpid()}")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(file)
    for old in sorted(file.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
        old.unlink()
