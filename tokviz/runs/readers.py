"""The tokenizer by which each recorded batch is read."""

import base64
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tokviz.checkpoints import Checkpoint, Reference, adopt, load
from tokviz.checkpoints.facts.model import live_facts
from tokviz.checkpoints.loading.cache import read_untrusted
from tokviz.errors import TokvizError, is_fault
from tokviz.recorder.vocabularies import files_of, settings_of
from tokviz.runs.recording import Call, Recording, Tokenizer

# The program's tokenizer, the one that the model comes with, or none at all.
Whose = Literal["program", "model", "none"]
_ROWS_TRIED = 8
_IDS_TRIED = 256


@dataclass
class Readers:
    recording: Recording
    # Whether names in the recording may be loaded, as they may on the machine that made it.
    may_load: bool = False
    # Why some tokenizers cannot be used.
    faults: dict[str, str] = field(default_factory=dict)
    _loaded: dict[Any, Checkpoint | None] = field(default_factory=dict)
    _chosen: dict[Any, str] = field(default_factory=dict)

    def of(self, call: Call) -> tuple[Checkpoint, Whose]:
        """With the facts of the call's model."""
        model = self.recording.models.get(call.model or "")
        whose: Whose = "program"
        usable = [key for key in call.tokenizers if self.tokenizer(key)]
        if len(usable) > 1:
            # The rows of one call may be too few to tell by, so what held for a model holds on.
            place = call.model, *sorted(usable)
            usable = [self._chosen.get(place) or self._chosen.setdefault(place, self._likeliest(usable, call))]
        found = self.tokenizer(usable[0]) if usable else None
        if found is None:
            found, whose = self.named(model.name if model else "", call.folder), "model"
        if found is None:
            found, whose = self._stand_in(), "none"
        if model and (found, call.model) not in self._loaded:
            self._loaded[found, call.model] = replace(found, model=live_facts(model))
        return self._loaded.get((found, call.model)) or found, whose

    def tokenizer(self, key: str) -> Checkpoint | None:
        if key not in self._loaded:
            recorded = self.recording.tokenizers[key]
            try:
                self._loaded[key] = _read(recorded, self.recording.vocabularies[recorded.vocabulary])
            except BaseException as error:
                if not is_fault(error):
                    raise
                self._loaded[key], self.faults[recorded.name] = None, str(error)
        return self._loaded[key]

    def named(self, name: str, folder: str) -> Checkpoint | None:
        """The tokenizer that a checkpoint comes with. It is put into the recording, which then needs no network."""
        recording = self.recording
        if name and name not in recording.originals and self.may_load and name not in self._loaded:
            self._loaded[name] = None
            with suppress(TokvizError, OSError):
                path = Path(folder, name)
                tokenizer = load(Reference(str(path) if path.is_dir() else name)).copy_tokenizer()
                key = f"original-{len(recording.originals)}"
                recording.vocabularies[key] = files_of(tokenizer)  # type: ignore[assignment]
                recording.tokenizers[key] = Tokenizer(name=name, settings=settings_of(tokenizer), vocabulary=key)
                recording.originals[name] = key
        return self.tokenizer(recording.originals[name]) if name in recording.originals else None

    def _likeliest(self, keys: list[str], call: Call) -> str:
        """A tokenizer splits the text of its own ids into those ids again, and another one hardly does."""
        ids = call.fields.get("input_ids") or call.fields.get("labels")
        rows = [row[:_IDS_TRIED] for row in ids[:_ROWS_TRIED] if isinstance(row, list)] if isinstance(ids, list) else []
        model = self.recording.models.get(call.model or "")

        def rank(key: str) -> tuple[float, bool]:
            checkpoint = self.tokenizer(key)
            assert checkpoint
            known = [[id for id in row if type(id) is int and id >= 0] for row in rows]
            again = checkpoint.plain_ids([checkpoint.decode(row) for row in known]) if known else []
            kept = sum(
                len(set(row) & set(other)) / len(set(row)) for row, other in zip(known, again, strict=True) if row
            )
            framed = sum(not checkpoint.facts.specials.keys().isdisjoint(row) for row in known)
            is_the_models = model is not None and model.name == checkpoint.origin.name
            return round((kept + framed / 4) / (len(known) or 1), 1), is_the_models

        return max(keys, key=rank)

    def _stand_in(self) -> Checkpoint:
        """A vocabulary without tokens, so that the ids can still be held against the model."""
        from tokenizers import Tokenizer as Pipeline
        from tokenizers.models import WordLevel

        if not (made := self._loaded.get(None)):
            made = self._loaded[None] = adopt(Pipeline(WordLevel({"<id 0>": 0}, "<id 0>")), Reference("no tokenizer"))
        return made


def _read(recorded: Tokenizer, files: dict[str, Any]) -> Checkpoint:
    contents = {
        name: base64.b64decode(file["base64"]) if "base64" in file else file["text"] for name, file in files.items()
    }
    if "tokenizer_config.json" not in contents:
        # The pipeline still has the padding and the truncation of the last call.
        pipeline = json.loads(contents["tokenizer.json"]) | {"padding": None, "truncation": None}
        contents["tokenizer.json"] = json.dumps(pipeline)
        contents["tokenizer_config.json"] = json.dumps(
            recorded.settings | {"tokenizer_class": "PreTrainedTokenizerFast"}
        )
    contents |= {name: json.dumps(content) for name, content in recorded.processor.items()}
    with tempfile.TemporaryDirectory(prefix="tokviz-run-") as folder:
        for name, content in contents.items():
            Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_untrusted(Path(folder), recorded.name or "your tokenizer")
