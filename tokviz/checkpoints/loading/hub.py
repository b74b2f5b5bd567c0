"""Fetching a tokenizer's files from the Hub, without ever waiting long for a network that is not there."""

import difflib
import re
import threading
from concurrent.futures import Future
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cachetools import TTLCache, cached

from tokviz.case import limits
from tokviz.checkpoints.files import TOKENIZER_FILES, has_vocabulary_file
from tokviz.checkpoints.loading.hub_cache import all_or_nothing, trim
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import SUGGESTED
from tokviz.errors import TokvizError, first_line
from tokviz.wording import quote

# Seconds to wait for the Hub. With a cached copy at hand, the only question is whether a newer one exists.
_PATIENCE_CACHED = 0.7
_PATIENCE = 6.0

_URL = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/"
    r"(?P<name>[^/?#]+(?:/(?!(?:tree|blob|resolve|commit|raw)/)[^/?#]+)?)"
    r"(?:/(?:tree|blob|resolve|commit|raw)/(?P<revision>refs/pr/\d+|[^/?#]+))?.*",
    re.IGNORECASE,
)
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?", re.ASCII)


def parse(typed: str) -> tuple[str, str | None] | None:
    """The repository and the revision in `org/name`, `org/name@revision` or a Hub URL; None for anything else."""
    if url := _URL.fullmatch(typed):
        name, revision = url["name"], unquote(url["revision"] or "")
    else:
        name, _, revision = typed.partition("@")
    return (name, revision or None) if _NAME.fullmatch(name) else None


def access(policy: Policy) -> dict[str, Any]:
    """The arguments of a Hub download that the policy decides."""
    return {"token": False if policy.is_guest else None, "cache_dir": policy.hub_cache}


def snapshot(name: str, revision: str | None, policy: Policy) -> Path:
    """The cache folder that holds the repository's tokenizer and config files, downloaded if need be."""
    folder, files = _snapshot(name, revision, policy)
    if all((folder / file).exists() for file in files):
        return folder
    with _asking:
        _answers.pop((name, revision, policy), None)
    return _snapshot(name, revision, policy)[0]


_answers: TTLCache[tuple[Any, ...], tuple[Path, list[str]]] = TTLCache(maxsize=256, ttl=3600)
_asking = threading.Condition()


@cached(_answers, condition=_asking)
def _snapshot(name: str, revision: str | None, policy: Policy) -> tuple[Path, list[str]]:
    at_hand = _cached_folder(name, revision, policy)
    try:
        info = describe(name, revision, policy, _PATIENCE_CACHED if at_hand else _PATIENCE)
        sizes = {
            file.rfilename: file.size or 0
            for file in info.siblings or ()
            if any(_matches(file.rfilename, pattern) for pattern in TOKENIZER_FILES)
        }
        if not sizes:
            raise TokvizError(f"{name} holds no tokenizer files: pick the checkpoint that it was made from.")
        if at_hand and at_hand.name == info.sha and all((at_hand / file).exists() for file in sizes):
            return at_hand, list(sizes)
        return _download(name, revision, info.sha, sizes, policy), list(sizes)
    except TokvizError:
        raise
    except Exception as error:  # The HTTP client's errors share no base class with the Hub's.
        if at_hand:
            return at_hand, [file.name for file in at_hand.iterdir() if file.exists()]
        raise explain(error, name, revision, policy) from error


def _download(name: str, revision: str | None, commit: str, sizes: dict[str, int], policy: Policy) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.file_download import repo_folder_name

    if policy.is_guest and sum(sizes.values()) > limits.UPLOAD_BYTES:
        raise TokvizError(
            f"The tokenizer files of {name} are over this server's limit of {limits.UPLOAD_BYTES >> 20} MB: "
            "run tokviz on your own machine."
        )
    repository = Path(policy.hub_cache or constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"))
    with all_or_nothing(repository / "snapshots" / commit, list(sizes)):
        folder = snapshot_download(name, revision=revision, allow_patterns=list(sizes), **access(policy))
    if policy.hub_cache:
        spared = {each[0].lower() for each in map(parse, policy.named) if each}
        with suppress(OSError):  # Another replica may be trimming too.
            trim(policy.hub_cache, limits.GUEST_CACHE_BYTES, spared)
    return Path(folder)


def describe(name: str, revision: str | None, policy: Policy, patience: float = _PATIENCE) -> Any:
    """`model_info` with a true deadline: its own timeout covers neither name lookup nor retries."""
    from huggingface_hub import model_info

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            options = {"timeout": patience, "token": access(policy)["token"], "files_metadata": policy.is_guest}
            answer.set_result(model_info(name, revision=revision, **options))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(patience)


def explain(error: Exception, name: str, revision: str | None, policy: Policy, part: str = "") -> TokvizError:
    """A failed request to the Hub as one sentence with the remedy."""
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    login = "upload its tokenizer files" if policy.is_guest else "log in with “hf auth login”"
    if isinstance(error, errors.GatedRepoError) or isinstance(error.__cause__, errors.GatedRepoError):
        return TokvizError(f"{name} is gated: accept its terms at huggingface.co/{name}, then {login}.")
    if isinstance(error, errors.RevisionNotFoundError) or (revision and status in (403, 404)):
        return TokvizError(
            f"The Hub offers no revision {quote(revision or 'main')} of {name}: check that branch, tag or commit.",
            revision=None,
        )
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        others = [known for known in SUGGESTED if known != name]
        close = [known for known in others if name.lower() in known.lower()]
        close += [] if name in SUGGESTED else difflib.get_close_matches(name, others, n=1, cutoff=0.85)
        hint = f" (did you mean {close[0]}?)" if close else ""
        return TokvizError(
            f"{quote(name, 100)} is neither a folder nor a Hub checkpoint that you can read: check the "
            f"spelling{hint}, or {login} if it is private.",
            **({"checkpoint": close[0]} if close else {}),
        )
    if isinstance(error, OSError) and error.filename:
        return TokvizError(f"{name} could not be saved in the cache ({first_line(error)}): free space, or set HF_HOME.")
    if part:
        return TokvizError(f"The Hub cannot be reached for {part}{name}: check the connection and try again.")
    return TokvizError(
        f"The Hub cannot be reached and {name} is not in the cache: check the connection and try again, "
        "or use demo:wordpiece or demo:bpe, which work offline."
    )


def _matches(path: str, pattern: str) -> bool:
    """`fnmatch` alone lets `*` cross folders, and would fetch the copies under onnx/ and the like."""
    return path.count("/") == pattern.count("/") and fnmatch(path, pattern)


def _cached_folder(name: str, revision: str | None, policy: Policy) -> Path | None:
    from huggingface_hub import errors, try_to_load_from_cache

    for file in ("tokenizer_config.json", "tokenizer.json", "config.json"):
        try:
            found = try_to_load_from_cache(name, file, cache_dir=policy.hub_cache, revision=revision)
        except (errors.HFValidationError, OSError):
            return None
        # A cache that holds config.json alone would load as a tokenizer of five tokens.
        if isinstance(found, str) and has_vocabulary_file(Path(found).parent):
            return Path(found).parent
    return None
