"""Edits to a checkpoint's files, which are tried on a copy before they are advised."""

import difflib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tokviz.checkpoints import Checkpoint, Policy, Reference, load
from tokviz.checkpoints.drift import find_drift
from tokviz.checkpoints.files import is_tokenizer_file, unnamed_settings
from tokviz.errors import TokvizError

_FILE = "tokenizer_config.json"
# transformers 4 knows this name too, unlike TokenizersBackend.
_CLASS = "PreTrainedTokenizerFast"


def holds_after(
    checkpoint: Checkpoint, files: Mapping[str, str], holds: Callable[[Checkpoint], bool], follow_file: bool = False
) -> bool:
    """Whether something is true of a copy in which those files have those contents."""
    assert checkpoint.origin.folder
    with tempfile.TemporaryDirectory() as copy:
        for file in checkpoint.origin.folder.iterdir():
            if is_tokenizer_file(file.name) and file.is_file() and file.name != "adapter_config.json":
                shutil.copyfile(file, Path(copy, file.name))
        for name, text in files.items():
            Path(copy, name).write_bytes(text.encode())
        policy = Policy(checkpoint.origin.is_untrusted, uploads={"upload:copy": Path(copy)})
        try:
            return holds(load(Reference("upload:copy", follow_file=follow_file), policy, keep=False))
        except TokvizError:
            return False


def verified_diff(checkpoint: Checkpoint, texts: Sequence[str]) -> str | None:
    """A diff that makes `AutoTokenizer` follow the file; None where none does, as when `model_type` sets the class."""
    folder = checkpoint.origin.folder
    assert folder
    before = (folder / _FILE).read_bytes().decode() if (folder / _FILE).exists() else ""
    with checkpoint.borrow() as tokenizer:
        after = _edited(before, {"tokenizer_class": _CLASS, **unnamed_settings(tokenizer, json.loads(before or "{}"))})
    if not holds_after(checkpoint, {_FILE: after}, lambda copy: not find_drift(copy, texts, framed=True)):
        return None
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{_FILE}" if before else "/dev/null", f"b/{_FILE}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _edited(text: str, settings: dict[str, object]) -> str:
    """The file with as few lines changed as can be."""
    config = json.loads(text or "{}")
    wanted = config | settings
    edited = re.sub(r'("tokenizer_class"\s*:\s*)(?:"[^"]*"|null)', rf'\1"{_CLASS}"', text)
    newline = "\r\n" if "\r\n" in text else "\n"
    added = "".join(
        f"{newline}  {json.dumps(key)}: {json.dumps(value)}," for key, value in settings.items() if key not in config
    )
    edited = edited.replace("{", "{" + added, 1)
    return edited if config and json.loads(edited) == wanted else json.dumps(wanted, indent=2) + "\n"
