"""Fetching a tokenizer's files from the Hub, without ever waiting long for a network that is not there."""

import difflib
import errno
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cachetools import TTLCache, cached

from tokviz.case import limits
from tokviz.checkpoints.files import TOKENIZER_FILES, has_its_vocabulary
from tokviz.checkpoints.loading.hub_cache import is_whole, note_files, trim
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import SUGGESTED
from tokviz.errors import PassingError, TokvizError, first_line
from tokviz.jobs import within
from tokviz.wording import listing, quote, sentence_case

# Seconds to wait for the Hub. With a whole copy at hand, the only question is whether a newer one exists.
_PATIENCE_CACHED = 0.7
_PATIENCE = 15.0
_DOWNLOADS_AT_ONCE = 8

_URL = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/"
    r"(?P<name>[^/?#]+(?:/(?!(?:tree|blob|resolve|commit|raw)/)[^/?#]+)?)"
    r"(?:/(?:tree|blob|resolve|commit|raw)/(?P<revision>refs/pr/\d+|[^/?#]+)(?P<path>[^?#]*))?.*",
    re.IGNORECASE,
)
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)


class NoTokenizerFilesError(TokvizError):
    """A repository has none of the files that transformers reads."""


def parse(typed: str) -> tuple[str, str | None] | None:
    """The repository and the revision in `org/name`, `org/name@revision` or a Hub URL; None for anything else."""
    if url := _URL.fullmatch(typed):
        name, revision = url["name"], unquote(url["revision"] or "")
    else:
        name, _, revision = typed.partition("@")
    return (name, revision or None) if _NAME.fullmatch(name) else None


def named_file(typed: str) -> str:
    """The file that a Hub URL points to, with its folder. It is empty if the URL points to none."""
    url = _URL.fullmatch(typed)
    return unquote(url["path"] or "").strip("/") if url and "/tree/" not in typed.lower() else ""


def subfolder(typed: str) -> str:
    """The folder inside the repository that a Hub URL points into. It is empty for the top."""
    url = _URL.fullmatch(typed)
    parts = [part for part in unquote((url and url["path"]) or "").split("/") if part]
    parts = parts if "/tree/" in typed.lower() else parts[:-1]
    if not all(re.fullmatch(r"\w[\w .+-]*", part) for part in parts):
        raise TokvizError(f"{quote('/'.join(parts))} is no folder of a repository: check the address.")
    return "/".join(parts)


def access(policy: Policy) -> dict[str, Any]:
    """The arguments of a Hub download that the policy decides."""
    return {"token": False if policy.is_guest else None, "cache_dir": policy.hub_cache}


def snapshot(name: str, revision: str | None, policy: Policy, inside: str = "") -> Path:
    """The cache folder that holds the repository's tokenizer and config files, downloaded if need be."""
    key = name, revision, policy, f"{inside}/" if inside else ""
    folder, files = _snapshot(*key)
    if not all((folder / file).exists() for file in files):
        with _asking:
            _answers.pop(key, None)
        folder, _ = _snapshot(*key)
    return folder / inside


_answers: TTLCache[tuple[Any, ...], tuple[Path, list[str]]] = TTLCache(maxsize=256, ttl=3600)
_asking = threading.Condition()


@cached(_answers, condition=_asking)
def _snapshot(name: str, revision: str | None, policy: Policy, prefix: str) -> tuple[Path, list[str]]:
    at_hand, patterns = _cached_folder(name, revision, policy, prefix), [prefix + each for each in TOKENIZER_FILES]
    is_complete = is_whole(at_hand, patterns) if at_hand else False
    try:
        info = describe(name, revision, policy, _PATIENCE_CACHED if is_complete else None)
    except Exception as error:  # The HTTP client's errors share no base class with the Hub's.
        # Another program's copy is all there is to go by, unless tokviz has noted that files are missing from it.
        if at_hand and (is_complete or (is_complete is None and has_its_vocabulary(at_hand / prefix, name))):
            return at_hand, _files_in(at_hand)
        raise explain(error, name, revision, policy) from error
    sizes = {
        file.rfilename: file.size or 0
        for file in info.siblings or ()
        if any(_matches(file.rfilename, pattern) for pattern in patterns)
    }
    if not sizes:
        raise _holds_none(name, prefix, [file.rfilename for file in info.siblings or ()])
    if at_hand and at_hand.name == info.sha and all((at_hand / file).exists() for file in sizes):
        note_files(at_hand, list(sizes), patterns)
        return at_hand, list(sizes)
    try:
        return _download(name, revision, sizes, patterns, policy), list(sizes)
    except Exception as error:
        if at_hand and is_complete:  # An older revision, but a whole one.
            return at_hand, _files_in(at_hand)
        if isinstance(error, TokvizError):
            raise
        raise explain(error, name, revision, policy) from error


def _holds_none(name: str, prefix: str, files: list[str]) -> TokvizError:
    others = [file.rpartition("/")[0] for file in files if file.endswith("/tokenizer_config.json")]
    where = f"{name} holds no tokenizer files" + (f" under {prefix}" if prefix else " at its top" if others else "")
    if not others:
        return NoTokenizerFilesError(f"{where}: pick the checkpoint that it was made from.")
    address = f"huggingface.co/{name}/tree/main/{others[0]}"
    return TokvizError(f"{where}, but has some in {listing(others)}: give {address}, for one.", checkpoint=address)


def _files_in(folder: Path) -> list[str]:
    return [file.name for file in folder.iterdir() if file.exists()]


def _download(name: str, revision: str | None, sizes: dict[str, int], patterns: list[str], policy: Policy) -> Path:
    """File by file, because `snapshot_download` lists the repository again, by a commit that a mirror may not list."""
    from huggingface_hub import hf_hub_download

    if policy.is_guest and sum(sizes.values()) > limits.UPLOAD_BYTES:
        raise TokvizError(
            f"The tokenizer files of {name} are over this server's limit of {limits.UPLOAD_BYTES >> 20} MB: "
            "run tokviz on your own machine."
        )
    # The first file settles the commit of the rest. A mirror may serve another one than it described.
    first, *rest = sizes
    folder = Path(hf_hub_download(name, first, revision=revision, **access(policy))).parents[first.count("/")]
    note_files(folder, list(sizes), patterns)
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        list(pool.map(partial(hf_hub_download, name, revision=folder.name, **access(policy)), rest))
    if policy.hub_cache:
        spared = {each[0].lower() for each in map(parse, policy.named) if each}
        with suppress(OSError):  # Another replica may be trimming too.
            trim(policy.hub_cache, limits.GUEST_CACHE_BYTES, spared)
    return folder


def describe(name: str, revision: str | None, policy: Policy, patience: float | None = None) -> Any:
    """`model_info` with a true deadline: its own timeout covers neither name lookup nor retries."""
    from huggingface_hub import model_info

    patience = patience or _PATIENCE
    options: dict[str, Any] = {"timeout": patience, "token": access(policy)["token"], "files_metadata": policy.is_guest}
    return within(patience, lambda: model_info(name, revision=revision, **options))


def explain(error: Exception, name: str, revision: str | None, policy: Policy, part: str = "") -> TokvizError:
    """A failed request to the Hub as one sentence with the remedy."""
    from huggingface_hub import errors

    causes = list(_causes(error))
    status = next(
        filter(None, (getattr(getattr(each, "response", None), "status_code", None) for each in causes)), None
    )
    login = "upload its tokenizer files" if policy.is_guest else "log in with “hf auth login”"
    # Only the owner can log in, or make the folder, between two tries.
    final = TokvizError if policy.is_guest else PassingError
    is_gated, lacks_revision = (
        any(isinstance(each, kind) for each in causes) for kind in (errors.GatedRepoError, errors.RevisionNotFoundError)
    )
    # A mirror gives one status for a missing repository, a missing revision and a gate, so the repository is asked for.
    listed = _listed(name, None, policy) if status in (401, 403, 404) and not (is_gated or lacks_revision) else None
    if lacks_revision or (listed and revision and not _listed(name, revision, policy)):
        return TokvizError(
            f"The Hub offers no revision {quote(revision or 'main')} of {name}: check that branch, tag or commit.",
            revision=None,
        )
    if is_gated or (listed and listed.gated):
        return final(f"{name} is gated: accept its terms at huggingface.co/{name}, then {login}.")
    if listed:
        return final(
            f"The Hub lists {name} but refuses its files with the status {status}, so it may be gated: "
            f"see huggingface.co/{name}, and {login}."
        )
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        others = [known for known in SUGGESTED if known != name]
        close = [known for known in others if name.lower() in known.lower()]
        close += [] if name in SUGGESTED else difflib.get_close_matches(name, others, n=1, cutoff=0.85)
        hint = f" (did you mean {close[0]}?)" if close else ""
        return final(
            f"{quote(name, 100)} is neither a folder nor a Hub checkpoint that you can read: check the "
            f"spelling{hint}, or {login} if it is private.",
            **({"checkpoint": close[0]} if close else {}),
        )
    if status == 429:
        more = "" if policy.is_guest else f", or {login} for a higher limit"
        return PassingError(f"The Hub is limiting the rate of requests for {part}{name}: wait a few minutes{more}.")
    if status and status >= 500:
        return PassingError(f"The Hub answered with the server error {status} for {part}{name}: try again later.")
    if disk := next(filter(_is_disk_fault, causes), None):
        cause = f"{sentence_case(part)}{name} could not be saved in the cache ({first_line(disk)})"
        return PassingError(f"{cause}: free space, or set HF_HOME to another folder.")
    if any(isinstance(each, TimeoutError) or "ReadTimeout" in type(each).__name__ for each in causes):
        return PassingError(
            f"The Hub is too slow to answer for {part}{name}: try again, check HF_ENDPOINT if you use a mirror"
            + ("." if part else ", or use demo:wordpiece or demo:bpe, which work offline.")
        )
    if part:
        return PassingError(f"The Hub cannot be reached for {part}{name}: check the connection and try again.")
    return PassingError(
        f"The Hub cannot be reached and {name} is not in the cache: check the connection and try again, "
        "or use demo:wordpiece or demo:bpe, which work offline."
    )


def _listed(name: str, revision: str | None, policy: Policy) -> Any:
    with suppress(Exception):  # The HTTP client's errors share no base class with the Hub's.
        return describe(name, revision, policy)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The client wraps the error that says what happened."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _is_disk_fault(error: BaseException) -> bool:
    is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
    return is_full or isinstance(error, PermissionError | NotADirectoryError) or "No space left" in str(error)


def _matches(path: str, pattern: str) -> bool:
    """`fnmatch` alone lets `*` cross folders, and would fetch the copies under onnx/ and the like."""
    return path.count("/") == pattern.count("/") and fnmatch(path, pattern)


def _cached_folder(name: str, revision: str | None, policy: Policy, prefix: str) -> Path | None:
    from huggingface_hub import errors, try_to_load_from_cache

    for file in ("tokenizer_config.json", "tokenizer.json", "config.json"):
        try:
            found = try_to_load_from_cache(name, prefix + file, cache_dir=policy.hub_cache, revision=revision)
        except (errors.HFValidationError, OSError):
            return None
        if isinstance(found, str):
            return Path(found).parents[prefix.count("/")]
    return None
