"""A copy of a guest's tokenizer files whose settings name no file.

The library hands every setting to the tokenizer's class, and many of those take a path: with
`{"vocab": "/any/file"}`, the lines of that file become the vocabulary.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tokviz.checkpoints.files import TOKENIZER_FILES, read_json

# Numbers and flags name no file. Text is kept only under these keys, since any other might.
_TEXT_KEY = re.compile(
    r"\w+_tokens?|added_tokens_decoder|chat_template|auto_map|model_input_names|(padding|truncation)_side"
    r"|(src|tgt|source|target)_lang|language|task|errors|never_split|prepend_scheme|backend|processor_class"
)
# Where the library opens a value, it takes a number for an open file.
_FILE_KEY = re.compile(r"(\w+_)?(files?|path|vocab|merges)")
_PLACE_KEY = re.compile("file|path|repo|url|dir|auto_map|tokenizer|config")
_CONFIG_KEYS = ("model_type", "transformers_version", "auto_map", "tokenizer_class")


def sanitized_copy(folder: Path, name: str) -> tempfile.TemporaryDirectory[str]:
    copy = tempfile.TemporaryDirectory(prefix="tokviz-guest-")
    for file in (file for pattern in TOKENIZER_FILES for file in folder.glob(pattern) if file.is_file()):
        target = Path(copy.name, file.relative_to(folder))
        target.parent.mkdir(exist_ok=True)
        if file.name in ("tokenizer_config.json", "special_tokens_map.json", "config.json"):
            keeps = _picks_the_class if file.name == "config.json" else _is_harmless
            settings = read_json(folder, file.name, name)
            target.write_text(json.dumps({key: value for key, value in settings.items() if keeps(key, value)}))
        elif file.name.endswith("processor_config.json"):
            target.write_text(json.dumps(_without_places(read_json(folder, file.name, name))))
        else:
            shutil.copyfile(file, target)
    return copy


def _without_places(settings: dict[str, Any]) -> dict[str, Any]:
    """Some processors fetch a file or a repository that their settings name."""
    return {
        key: _without_places(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not _PLACE_KEY.search(key)
    }


def _picks_the_class(key: str, value: Any) -> bool:
    return key in _CONFIG_KEYS and (key != "tokenizer_class" or _is_harmless(key, value))


def _is_harmless(key: str, value: Any) -> bool:
    if key == "tokenizer_class":  # The library would load any of its classes by this name.
        return "Tokenizer" in str(value)
    return not _FILE_KEY.fullmatch(key) and bool(isinstance(value, int | float | None) or _TEXT_KEY.fullmatch(key))
