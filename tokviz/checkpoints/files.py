"""The files in a checkpoint's folder."""

import json
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from tokviz.errors import TokvizError, first_line

_VOCABULARY_FILES = (
    "tokenizer.json", "*vocab*.json", "vocab.txt", "*.model", "tokenizer.model.*", "*.spm", "tekken.json",
    "*.tiktoken",
)  # fmt: skip
TOKENIZER_FILES = (
    *_VOCABULARY_FILES,
    "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "normalizer.json",
    "merges.txt", "bpe.codes", "dict.txt", "emoji.json",
    "chat_template.jinja", "chat_template.json", "additional_chat_templates/*.jinja",
    "config.json", "generation_config.json", "adapter_config.json",
    "processor_config.json", "preprocessor_config.json",
    "sentence_bert_config.json", "1_Pooling/config.json",
)  # fmt: skip


class NoVocabularyError(TokvizError):
    """The folder describes a model but holds no vocabulary."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has a config but no vocabulary, so it would load as a tokenizer of a few tokens.")


def is_tokenizer_file(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in TOKENIZER_FILES)


def is_vocabulary_file(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _VOCABULARY_FILES)


def has_vocabulary_file(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARY_FILES)


def has_its_vocabulary(folder: Path, name: str) -> bool:
    """A tokenizer of bytes or characters, such as ByT5's, needs no file for it."""
    if has_vocabulary_file(folder):
        return True
    import transformers

    named = str(read_json(folder, "tokenizer_config.json", name).get("tokenizer_class"))
    return getattr(getattr(transformers, named, None), "vocab_files_names", None) == {}


def names_a_class(folder: Path, name: str) -> bool:
    files = (("tokenizer_config.json", "tokenizer_class"), ("config.json", "model_type"))
    return any(key in read_json(folder, file, name) for file, key in files)


def file_times(folder: Path) -> tuple[tuple[str, int, int], ...]:
    """A value that changes whenever one of the folder's tokenizer files does."""
    files = ((file.name, file.stat()) for pattern in TOKENIZER_FILES for file in folder.glob(pattern) if file.exists())
    return tuple(sorted((name, stat.st_mtime_ns, stat.st_size) for name, stat in files))


def read_json(folder: Path, file: str, name: str) -> dict[str, Any]:
    """The object in one of a checkpoint's JSON files; empty if it has no such file."""
    if not (folder / file).is_file():
        return {}
    try:
        data = json.loads((folder / file).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise TokvizError(f"{file} in {name} is damaged ({first_line(error)}): get that file again.") from None
    if not isinstance(data, dict):
        raise TokvizError(f"{file} in {name} holds no JSON object: get that file again.")
    return data


def adapter_base(folder: Path, name: str) -> str | None:
    base = read_json(folder, "adapter_config.json", name).get("base_model_name_or_path")
    return base if isinstance(base, str) and base else None


def processor_template(folder: Path, name: str) -> str | None:
    template = read_json(folder, "chat_template.json", name).get("chat_template")
    return template if isinstance(template, str) else None


def unnamed_settings(tokenizer: Any, tokenizer_config: dict[str, Any]) -> dict[str, Any]:
    """What a tokenizer has from its class alone, and would lose under the generic one."""
    settings: dict[str, Any] = {
        role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)
    }
    if "token_type_ids" in tokenizer.model_input_names:
        settings["model_input_names"] = list(tokenizer.model_input_names)
    if tokenizer.padding_side == "left":
        settings["padding_side"] = "left"
    return {key: value for key, value in settings.items() if key not in tokenizer_config}
