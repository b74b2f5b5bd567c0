"""Every checkpoint under a folder. Nothing there is written to."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path

from tokviz.checkpoints import Policy, Reference
from tokviz.checkpoints.files import has_vocabulary_file, read_json
from tokviz.checkpoints.formats.gguf import holds_a_model
from tokviz.checkpoints.formats.reading import may_hold_a_tokenizer
from tokviz.checks.inspection import Inspection, load_and_inspect
from tokviz.errors import TokvizError, first_line, is_fault
from tokviz.wording import quote, unquoted

_SIGNS = {"tokenizer.json", "tokenizer_config.json", "adapter_config.json"}
_SENTENCEPIECE_FILES = {"tokenizer.model", "spiece.model", "sentencepiece.bpe.model"}
# In the Hub's cache, .no_exist holds empty files under the names of real ones.
_SKIPPED = {".no_exist", ".git", ".locks", "blobs", "__pycache__", "node_modules"}


def find_checkpoints(root: str, policy: Policy) -> list[Path]:
    if policy.is_guest:
        raise TokvizError("This server opens no folders: run tokviz on your own machine to scan.")
    top = os.path.expanduser(unquoted(root))  # noqa: PTH111
    if not os.path.isdir(top):  # noqa: PTH112
        raise TokvizError(f"{quote(root, 100)} is not a folder: check the path.")
    found: list[Path] = []
    seen = set()
    for folder, children, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        children[:] = [] if real in seen else sorted(set(children) - _SKIPPED)
        found += () if real in seen else _checkpoints_in(Path(folder), sorted(files))
        seen.add(real)
    if not found:
        raise TokvizError(f"There is no checkpoint under {quote(root, 100)}: pick a folder with saved tokenizers.")
    return found


def _checkpoints_in(folder: Path, files: list[str]) -> list[Path]:
    """The folder itself, and each file that is a tokenizer of its own."""
    ggufs = [folder / name for name in files if holds_a_model(name)]
    if _SIGNS.intersection(files) or ("config.json" in files and _is_model(folder)):
        # A config that was copied beside a GGUF is no checkpoint.
        return ggufs if ggufs and not has_vocabulary_file(folder) else [folder, *ggufs]
    # Many things end in .model too.
    named = (name for name in files if not name.endswith(".model") or name in _SENTENCEPIECE_FILES)
    return [folder / name for name in named if may_hold_a_tokenizer(name)]


def _is_model(folder: Path) -> bool:
    """Many things are called config.json. One that is damaged may be a model's, and gets its own line."""
    try:
        return "model_type" in read_json(folder, "config.json", "")
    except TokvizError:
        return True


def inspect_each(folders: list[Path], policy: Policy) -> Iterator[Inspection | TokvizError]:
    """None is cached, so memory holds one at a time if the caller drops each."""
    for folder in folders:
        try:
            yield load_and_inspect(Reference(str(folder)), policy, keep=False)
        except TokvizError as error:
            yield error
        except BaseException as error:  # A checkpoint can be broken in any way, and must not stop the rest.
            if not is_fault(error):
                raise
            yield TokvizError(f"{folder} cannot be checked ({first_line(error)}): open it alone to see more.")
        # A tokenizer is part of a cycle, and its memory is in Rust, where the collector does not count it.
        gc.collect(1)
