"""Reading a tokenizer from a folder, without running any code that the folder brings."""

import re
from pathlib import Path
from typing import Any

from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.files import (
    NoVocabularyError,
    adapter_base,
    has_vocabulary_file,
    names_a_class,
    processor_template,
    read_json,
    unnamed_settings,
)
from tokviz.checkpoints.formats import tekken
from tokviz.checkpoints.formats.bridge import bridge
from tokviz.errors import TokvizError, first_line

# A class that finds no vocabulary file builds one from its special tokens and perhaps a "▁".
_JUNK_VOCABULARY = 8


def read_tokenizer(folder: Path, origin: Origin) -> Any:
    """The tokenizer that `AutoTokenizer` gives for the origin, whose files are in the folder."""
    import transformers

    name = origin.name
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
    if has_vocabulary and not names_a_class(folder, name) and not (folder / "tokenizer.json").exists():
        raise TokvizError(f"{name} does not say what kind of tokenizer it is: add its config.json or tokenizer.json.")
    options: dict[str, Any] = {} if origin.add_prefix_space is None else {"add_prefix_space": origin.add_prefix_space}
    try:
        if origin.kind == "hub" and config:
            options["config"] = _named_config(folder, name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, **options
        )
    except ImportError as error:
        raise TokvizError(f"The tokenizer of {name} needs {missing_package(error)}: install it with pip.") from error
    except Exception as error:  # The Rust backend raises a bare Exception for a malformed file.
        if not has_vocabulary:
            raise NoVocabularyError(name) from error
        read_json(folder, "tokenizer.json", name)
        raise TokvizError(
            f"transformers cannot load the tokenizer in {name} ({first_line(error)}): "
            "check that all of its files are there and whole."
        ) from error
    if is_mistral_common(tokenizer):
        return bridge(tekken.read(folder / "tekken.json", name, None))
    if len(tokenizer) - len(tokenizer.added_tokens_decoder) < _JUNK_VOCABULARY and not has_vocabulary:
        raise NoVocabularyError(name)
    # A processor's file, which is the only place where some models with images keep their template.
    if tokenizer.chat_template is None:
        tokenizer.chat_template = processor_template(folder, name)
    return tokenizer


def is_mistral_common(tokenizer: Any) -> bool:
    """Where mistral-common is installed, `AutoTokenizer` hands tekken.json to it, in a class that lacks much."""
    return type(tokenizer).__name__.startswith("MistralCommon")


def _named_config(folder: Path, name: str) -> Any:
    """`AutoTokenizer` picks another class for some names on the Hub, and reads the name from the config."""
    from transformers import AutoConfig, PretrainedConfig

    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (ValueError, OSError):
        config = PretrainedConfig.from_pretrained(folder)
    config.name_or_path = name
    return config


def missing_package(error: ImportError) -> str:
    named = re.search(r"(?:pip install|need to install|requires the) ([\w.-]*\w)", str(error))
    package = named[1] if named else error.name
    return f"the package {package}" if package else f"a package that is missing ({first_line(error)})"


def read_as_file_says(usual: Any, folder: Path, name: str) -> Any:
    """The tokenizer that `tokenizer.json` describes, with the special tokens and fields of the `usual` one."""
    from transformers import PreTrainedTokenizerFast

    if not (folder / "tokenizer.json").exists():
        raise TokvizError(f"{name} has no tokenizer.json to follow: unset follow_file.", follow_file=None)
    settings = unnamed_settings(usual, read_json(folder, "tokenizer_config.json", name))
    try:
        return PreTrainedTokenizerFast.from_pretrained(
            folder, local_files_only=True, **{**settings, "chat_template": usual.chat_template}
        )
    except Exception as error:
        cause = f"The tokenizer.json of {name} does not load by itself ({first_line(error)})"
        raise TokvizError(f"{cause}: unset follow_file.", follow_file=None) from error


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
