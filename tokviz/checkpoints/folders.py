"""Reading a tokenizer from a folder, without running any code that the folder brings."""

import json
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from tokviz.errors import TokvizError, first_line

_VOCABULARY_FILES = (
    "tokenizer.json", "*vocab*.json", "vocab.txt", "*.model", "tokenizer.model.*", "*.spm", "tekken.json",
)  # fmt: skip
TOKENIZER_FILES = (
    *_VOCABULARY_FILES,
    "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "normalizer.json",
    "merges.txt", "bpe.codes", "dict.txt", "emoji.json",
    "chat_template.jinja", "chat_template.json", "additional_chat_templates/*.jinja",
    "config.json", "generation_config.json", "adapter_config.json",
)  # fmt: skip

# A class that finds no vocabulary file builds one from its special tokens and perhaps a "▁".
_JUNK_VOCABULARY = 8


class NoVocabularyError(TokvizError):
    """The folder describes a model but holds no vocabulary."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has a config but no vocabulary, so it would load as a tokenizer of a few tokens.")


def is_tokenizer_file(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in TOKENIZER_FILES)


def has_vocabulary_file(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARY_FILES)


def file_times(folder: Path) -> tuple[tuple[str, int, int], ...]:
    """A value that changes whenever one of the folder's tokenizer files does."""
    files = ((file.name, file.stat()) for file in folder.iterdir() if is_tokenizer_file(file.name) and file.exists())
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


def read_tokenizer(folder: Path, name: str, add_prefix_space: bool | None) -> Any:
    """The tokenizer that `AutoTokenizer` gives for the folder."""
    import transformers

    tokenizer_config = read_json(folder, "tokenizer_config.json", name)
    config = read_json(folder, "config.json", name)
    _refuse_custom_code(tokenizer_config, config, name)
    has_vocabulary = has_vocabulary_file(folder)
    if not has_vocabulary and (base := adapter_base(folder, name)):
        raise TokvizError(f"{name} is an adapter with no tokenizer of its own: pick its base model, {base}.")
    if not (has_vocabulary or config or tokenizer_config):
        raise TokvizError(
            f"{name} holds no tokenizer: pick the folder that tokenizer.save_pretrained() wrote, or scan this one."
        )
    names_a_class = "tokenizer_class" in tokenizer_config or "model_type" in config
    if has_vocabulary and not names_a_class and not (folder / "tokenizer.json").exists():
        raise TokvizError(f"{name} does not say what kind of tokenizer it is: add its config.json or tokenizer.json.")
    options = {} if add_prefix_space is None else {"add_prefix_space": add_prefix_space}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, **options
        )
    except Exception as error:  # The Rust backend raises a bare Exception for a malformed file.
        if not has_vocabulary:
            raise NoVocabularyError(name) from error
        read_json(folder, "tokenizer.json", name)
        raise TokvizError(
            f"transformers cannot load the tokenizer in {name} ({first_line(error)}): "
            "check that all of its files are there and whole."
        ) from error
    if len(tokenizer) - len(tokenizer.added_tokens_decoder) < _JUNK_VOCABULARY and not has_vocabulary:
        raise NoVocabularyError(name)
    return tokenizer


def read_as_file_says(usual: Any, folder: Path, name: str) -> Any:
    """The tokenizer that `tokenizer.json` describes, with the special tokens and fields of the `usual` one."""
    from transformers import PreTrainedTokenizerFast

    if not (folder / "tokenizer.json").exists():
        raise TokvizError(f"{name} has no tokenizer.json to follow: unset follow_file.", follow_file=None)
    settings = unnamed_settings(usual, read_json(folder, "tokenizer_config.json", name))
    try:
        return PreTrainedTokenizerFast.from_pretrained(folder, local_files_only=True, **settings)
    except Exception as error:
        cause = f"The tokenizer.json of {name} does not load by itself ({first_line(error)})"
        raise TokvizError(f"{cause}: unset follow_file.", follow_file=None) from error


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


def _refuse_custom_code(tokenizer_config: dict[str, Any], config: dict[str, Any], name: str) -> None:
    """With a known `model_type` the library would quietly load some other class in place of the custom one."""
    import transformers

    maps = [file.get("auto_map") for file in (tokenizer_config, config)]
    wants_code = any(isinstance(map, list) or (isinstance(map, dict) and "AutoTokenizer" in map) for map in maps)
    named_class = str(tokenizer_config.get("tokenizer_class")).removesuffix("Fast")
    if wants_code and named_class not in dir(transformers):
        raise TokvizError(
            f"{name} needs its own Python code, which tokviz never runs: if you trust it, load it yourself "
            "and pass the tokenizer to tokviz.encode() in Python."
        )
