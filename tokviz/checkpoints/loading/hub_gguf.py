"""The header of a GGUF file on the Hub. The download stops where the vocabulary ends."""

import io
import re
import tempfile
import threading
from pathlib import Path, PurePosixPath

from cachetools import TTLCache, cached

from tokviz.checkpoints.formats.gguf import holds_a_model
from tokviz.checkpoints.formats.gguf_header import read_header
from tokviz.checkpoints.loading import hub
from tokviz.checkpoints.policy import Policy
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

_SECONDS = 15


@cached(TTLCache(maxsize=64, ttl=3600), condition=threading.Condition())
def gguf_files(name: str, revision: str | None, policy: Policy) -> list[str]:
    try:
        files = [each.rfilename for each in hub.describe(name, revision, policy).siblings or ()]
    except Exception as error:
        raise hub.explain(error, name, revision, policy) from error
    return sorted(filter(holds_a_model, files))


def choose(name: str, revision: str | None, files: list[str], tag: str = "") -> str:
    """The only file, or the only one with a tag such as Q4_K_M. F16 is not BF16, and Q6_K is not Q6_K_L."""
    whole = re.compile(rf"(?<![a-z0-9]){re.escape(tag)}(?!\w)", re.IGNORECASE)
    fitting = [file for file in files if not tag or whole.search(file)]
    exact = [
        file for file in fitting if file.lower().split("-00001-of-")[0].removesuffix(".gguf").endswith(tag.lower())
    ]
    if len(exact or fitting) == 1:
        return (exact or fitting)[0]
    if not files:
        raise TokvizError(f"{name} holds no GGUF file: leave out {quote(':' + tag)}.")
    address = f"huggingface.co/{name}/blob/{revision or 'main'}/{(fitting or files)[0]}"
    holds = "several GGUF files" if fitting else f"no GGUF file for {quote(tag)}"
    raise TokvizError(
        f"{name} holds {holds} ({listing(fitting or files, 4)}): name one, as in {address}.", checkpoint=address
    )


def header_file(name: str, revision: str | None, file: str, policy: Policy) -> Path:
    folder = _fetch(name, revision, file, policy)
    return Path(folder.name, PurePosixPath(file).name)


@cached(TTLCache(maxsize=8, ttl=3600), condition=threading.Condition())
def _fetch(name: str, revision: str | None, file: str, policy: Policy) -> tempfile.TemporaryDirectory[str]:
    """The folder is deleted when it leaves this cache."""
    from huggingface_hub import try_to_load_from_cache

    try:
        header = _download(name, revision, file, policy)
    except TokvizError:
        raise
    except Exception as error:  # The HTTP client's errors share no base class with the Hub's.
        at_hand = try_to_load_from_cache(name, file, cache_dir=policy.hub_cache, revision=revision)
        if not isinstance(at_hand, str):
            raise hub.explain(error, name, revision, policy) from error
        with Path(at_hand).open("rb") as stream:
            header, _ = read_header(stream, file)
    folder = tempfile.TemporaryDirectory(prefix="tokviz-gguf-")
    Path(folder.name, PurePosixPath(file).name).write_bytes(header)
    return folder


def _download(name: str, revision: str | None, file: str, policy: Policy) -> bytes:
    from huggingface_hub import HfFileSystem, errors, get_hf_file_metadata, hf_hub_url

    token = hub.access(policy)["token"]
    try:  # The file system would retry for half a minute, and gives every refusal as a missing file.
        get_hf_file_metadata(hf_hub_url(name, file, revision=revision), token=token, timeout=_SECONDS)
    except errors.EntryNotFoundError:
        raise TokvizError(f"{name} has no file {quote(file)}: check the address.") from None
    files = HfFileSystem(token=token, skip_instance_cache=True)
    with files.open(f"{name}/{file}", revision=revision, block_size=0) as stream:
        return read_header(io.BufferedReader(stream), file)[0]
