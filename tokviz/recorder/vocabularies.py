"""The tokenizers that a program has, and each as plain data."""

from __future__ import annotations

import base64
import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

from .journal import Journal
from .models import class_names

_MOST_KEPT = 8
_SETTINGS = (
    "padding_side", "truncation_side", "model_max_length", "model_input_names", "chat_template", "split_special_tokens",
)  # fmt: skip


class Seen:
    """One tokenizer. It is held on to, since a program may drop it before the model gets its batch."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.processor: Any = None
        self.last_ids: Any = None
        self.was_called = False
        # Its state when its files were last written, and their key.
        self._written: tuple[Any, str] | None = None

    def made(self, row: list[Any]) -> bool:
        ids = self.last_ids.tolist() if hasattr(self.last_ids, "tolist") else self.last_ids
        return isinstance(ids, list) and (ids == row or any(isinstance(each, list) and each == row for each in ids))

    def cuts_at(self) -> list[int]:
        """A call leaves its truncation on the backend."""
        truncation = getattr(_backend(self.tokenizer), "truncation", None)
        return [truncation["max_length"]] if truncation else []

    def write(self, journal: Journal) -> str:
        settings = settings_of(self.tokenizer)
        backend = _backend(self.tokenizer)
        # A vocabulary takes long to write, and a program may change the padding side before every call.
        added = [str(each) for each in self.tokenizer.added_tokens_decoder.values()]
        state = added, (backend.post_processor and backend.post_processor.__getstate__()) if backend else settings
        if self._written is None or self._written[0] != state:
            self._written = state, journal.share("vocabulary", files_of(self.tokenizer))
        name = str(self.tokenizer.name_or_path or "")
        written = {"name": name, "settings": settings, "vocabulary": self._written[1]}
        return journal.share("tokenizer", {**written, "processor": processor_files(self.processor)})


class Tokenizers:
    def __init__(self) -> None:
        # The one that was used last comes last.
        self._seen: dict[int, Seen] = {}

    def note(self, tokenizer: Any) -> Seen:
        known = self._seen.pop(id(tokenizer), None)
        seen = self._seen[id(tokenizer)] = known or Seen(tokenizer)
        if len(self._seen) > _MOST_KEPT:
            kept = list(self._seen.items())
            self._seen.pop(min(kept[:-1], key=lambda each: each[1].was_called)[0], None)
        return seen

    def note_processor(self, processor: Any) -> Seen | None:
        tokenizer = getattr(processor, "tokenizer", None)
        if "PreTrainedTokenizerBase" not in class_names(tokenizer):
            return None
        seen = self.note(tokenizer)
        seen.processor = processor
        return seen

    def candidates(self, row: list[Any] | None) -> list[Seen]:
        """The one that has just made this row, or else all, the likeliest first."""
        seen = sorted(self._seen.values(), key=lambda each: each.was_called)[::-1]
        maker = next((each for each in seen if row and each.made(row)), None)
        return [maker] if maker else seen


def _backend(tokenizer: Any) -> Any:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    return backend if hasattr(backend, "to_str") else None


def settings_of(tokenizer: Any) -> dict[str, Any]:
    """What its tokenizer_config.json would need. A special token goes by its id, since its string may have none."""
    settings = {key: getattr(tokenizer, key) for key in _SETTINGS if getattr(tokenizer, key, None) is not None}
    named = {key: token for key, token in tokenizer.special_tokens_map.items() if not isinstance(token, list)}
    for key, token in named.items():
        id = tokenizer.convert_tokens_to_ids(str(token))
        if id is not None:
            settings[key] = tokenizer.convert_ids_to_tokens(id)
    others = [str(token) for token in tokenizer.all_special_tokens if token not in named.values()]
    return {**settings, "additional_special_tokens": others}


def processor_files(processor: Any) -> dict[str, Any]:
    """The contents of the files from which a processor for pictures is built anew."""
    if getattr(processor, "image_processor", None) is None:
        return {}
    # The user's subclass has the settings of the class that it extends.
    name = next(each.__name__ for each in type(processor).__mro__ if each.__module__.startswith("transformers."))
    taken = inspect.signature(type(processor).__init__).parameters
    settings = {key: value for key, value in vars(processor).items() if key in taken and key != "chat_template"}
    plain = {key: value for key, value in settings.items() if isinstance(value, (str, int, float))}
    template = getattr(processor, "chat_template", None)
    return {
        "processor_config.json": {**plain, "processor_class": name},
        "preprocessor_config.json": json.loads(processor.image_processor.to_json_string()),
        **({"chat_template.json": {"chat_template": template}} if isinstance(template, str) else {}),
    }


def files_of(tokenizer: Any) -> dict[str, dict[str, str]]:
    """A pipeline's own JSON is exactly what runs, where its class might rebuild another in another version."""
    backend = _backend(tokenizer)
    if backend:
        return {"tokenizer.json": {"text": backend.to_str()}}
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        files = [file for file in Path(folder).iterdir() if file.is_file() and file.suffix != ".py"]
        return {file.name: {"base64": base64.b64encode(file.read_bytes()).decode()} for file in files}
