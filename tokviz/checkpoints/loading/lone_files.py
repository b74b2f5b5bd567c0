"""Finding a tokenizer that is a single file, or one of tiktoken's names. Any other is a folder for transformers."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.files import has_its_vocabulary, is_tokenizer_file, names_a_class
from tokviz.checkpoints.formats.reading import may_hold_a_tokenizer, reader_by_name, reader_of
from tokviz.checkpoints.formats.tiktoken import encoding_name
from tokviz.checkpoints.loading import hub, hub_gguf
from tokviz.checkpoints.loading.locating import allowed_repository, local_folder, locate
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import Reference
from tokviz.errors import PassingError, TokvizError, first_line
from tokviz.wording import listing, quote, unquoted

# As llama.cpp and Ollama name a quantisation: org/name:Q4_K_M.
_TAGGED = re.compile(r"(.+/[^/:]+):([\w.-]+)")
_IN_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/(\w.*)", re.ASCII)


def locate_tokenizer(reference: Reference, policy: Policy) -> Origin:
    name = unquoted(reference.name)
    is_named = name in policy.named
    opens_files = not policy.is_guest or is_named
    if opens_files and (file := _local_file(name)) and _stands_alone(file, reference):
        return Origin("folder", name, file=file)
    if name.lower().startswith(("demo:", "upload:")) or (opens_files and local_folder(name)):
        return _in_folder(locate(name, reference.revision, policy))
    if (is_named or not policy.only_named) and encoding_name(name):
        return Origin("encoding", name)
    if opens_files and reader_by_name(name) and not _may_be_on_hub(name):
        raise PassingError(f"There is no file {quote(name, 100)}: check the path.")
    if is_named and not reference.revision:  # The host has allowed it in whichever spelling, but at no other revision.
        policy = replace(policy, only_named=False)
    return _on_hub(name, reference, policy)


def _local_file(name: str) -> Path | None:
    path = Path(name)
    with suppress(OSError, ValueError, RuntimeError):
        path = path.expanduser()
    try:
        # Not resolved: in the Hub's cache, only the link has the file's name.
        return path.absolute() if name and os.path.isfile(path) and reader_of(path) else None  # noqa: PTH113
    except OSError as error:
        raise TokvizError(f"{name} cannot be read ({first_line(error)}): check its permissions.") from error


def _stands_alone(file: Path, reference: Reference) -> bool:
    """The only `.model` beside a config stands for its folder, as `tokenizer.json` does."""
    is_part = ".model" in file.suffixes and is_tokenizer_file(file.name) and _candidates(file.parent) == [file]
    return reference.is_compared or not (is_part and _is_for_transformers(file.parent, reference.name))


def _is_for_transformers(folder: Path, name: str) -> bool:
    return (folder / "tokenizer.json").exists() or (names_a_class(folder, name) and has_its_vocabulary(folder, name))


def _candidates(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if may_hold_a_tokenizer(file.name) and file.is_file())


def _in_folder(origin: Origin) -> Origin:
    """The file of a folder that holds nothing for transformers."""
    assert origin.folder
    files = [] if _is_for_transformers(origin.folder, origin.name) else _candidates(origin.folder)
    if len(files) > 1:
        raise TokvizError(f"{origin.name} holds {listing(file.name for file in files)}: give just one of those files.")
    return replace(origin, folder=None, file=files[0]) if files else origin


def _may_be_on_hub(name: str) -> bool:
    """A repository's own name can end as a file's does."""
    fits = "/" in name and (hub.parse(name) or _IN_REPOSITORY.fullmatch(name))
    return bool(fits) and not os.path.isdir(name.split("/")[0])  # noqa: PTH112


def _on_hub(name: str, reference: Reference, policy: Policy) -> Origin:
    tag = ""
    if (tagged := _TAGGED.fullmatch(name)) and hub.parse(tagged[1]):
        name, tag = tagged.groups()
    elif _IN_REPOSITORY.fullmatch(name) and reader_by_name(name) and not hub.named_file(name):
        name = _IN_REPOSITORY.sub(r"huggingface.co/\1/blob/main/\2", name)
    path = hub.named_file(name)
    if tag or path.lower().endswith(".gguf"):
        return _gguf(name, reference.revision, policy, path, tag)
    try:
        origin = locate(name, reference.revision, policy)
    except hub.NoTokenizerFilesError:
        if _has_gguf(name, reference.revision, policy):
            return _gguf(name, reference.revision, policy)
        raise
    assert origin.folder
    if reader_by_name(path):
        file = origin.folder / Path(path).name
        if not file.is_file():
            raise TokvizError(f"tokviz finds no {quote(path)} in {origin.name}: check the address, or download it.")
        return replace(origin, folder=None, file=file) if _stands_alone(file, reference) else origin
    origin = _in_folder(origin)
    is_empty = origin.folder and not has_its_vocabulary(origin.folder, name) and not origin.subfolder
    return (
        _gguf(name, reference.revision, policy) if is_empty and _has_gguf(name, reference.revision, policy) else origin
    )


def _has_gguf(typed: str, revision: str | None, policy: Policy) -> bool:
    with suppress(TokvizError):
        return bool(hub_gguf.gguf_files(*allowed_repository(typed, revision, policy), policy))
    return False


def _gguf(typed: str, revision: str | None, policy: Policy, path: str = "", tag: str = "") -> Origin:
    name, revision = allowed_repository(typed, revision, policy)
    inside = hub.subfolder(typed) if path else ""
    if not path:
        path = hub_gguf.choose(name, revision, hub_gguf.gguf_files(name, revision, policy), tag)
        inside = path.rpartition("/")[0]
    return Origin(
        "hub", name, revision=revision, subfolder=inside, file=hub_gguf.header_file(name, revision, path, policy)
    )
