"""An edit to `tokenizer_config.json` that makes `AutoTokenizer` follow the file, tried on a copy first."""

import difflib
import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tokviz.checkpoints import Checkpoint, Policy, Reference, load
from tokviz.checkpoints.drift import find_drift
from tokviz.checkpoints.files import is_tokenizer_file, unnamed_settings
from tokviz.errors import TokvizError

_FILE = "tokenizer_config.json"
# transformers 4 knows this name too, unlike TokenizersBackend.
_CLASS = "PreTrainedTokenizerFast"


def verified_diff(checkpoint: Checkpoint, texts: Sequence[str]) -> str | None:
    """The edit as a unified diff; None where it does not help, as when `model_type` forces the class."""
    folder = checkpoint.origin.folder
    assert folder
    before = (folder / _FILE).read_bytes().decode() if (folder / _FILE).exists() else ""
    with checkpoint.borrow() as tokenizer:
        after = _edited(before, {"tokenizer_class": _CLASS, **unnamed_settings(tokenizer, json.loads(before or "{}"))})
    with tempfile.TemporaryDirectory() as copy:
        for file in folder.iterdir():
            if is_tokenizer_file(file.name) and file.is_file() and file.name != "adapter_config.json":
                shutil.copyfile(file, Path(copy, file.name))
        Path(copy, _FILE).write_bytes(after.encode())
        try:
            policy = Policy(checkpoint.origin.is_untrusted, uploads={"upload:copy": Path(copy)})
            if find_drift(load(Reference("upload:copy"), policy, keep=False), texts, framed=True):
                return None
        except TokvizError:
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
