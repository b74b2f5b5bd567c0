"""From the name that someone typed to the folder that holds its files."""

from collections.abc import Collection
from pathlib import Path

from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.files import is_tokenizer_file
from tokviz.checkpoints.loading import hub
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import DEMOS
from tokviz.errors import PassingError, TokvizError
from tokviz.wording import listing, quote, unquoted

# A name on the Hub, and a revision.
Repository = tuple[str, str | None]


def locate(typed: str, revision: str | None, policy: Policy) -> Origin:
    name = unquoted(typed)
    if name.lower().startswith("demo:"):
        if name.lower() not in DEMOS:
            raise TokvizError(f"There is no {quote(name)}: the demos are demo:wordpiece and demo:bpe.")
        return Origin("demo", name.lower(), DEMOS[name.lower()])
    named = _named_repository(name, revision, policy.named)
    if policy.only_named and not (named or (name in policy.named and local_folder(name))):
        raise _not_named(policy)
    if name.startswith("upload:"):
        if name not in policy.uploads:
            raise TokvizError(f"{quote(name)} was uploaded in another visit: upload its files again.")
        return Origin("upload", name, policy.uploads[name], is_untrusted=policy.is_guest)
    if (not policy.is_guest or name in policy.named) and (folder := local_folder(name)):
        return Origin("folder", name, folder)
    if repository := named or _repository(name, revision):
        inside, (name, revision) = hub.subfolder(name), repository
        folder = hub.snapshot(name, revision, policy, inside)
        return Origin(
            "hub",
            name,
            folder,
            revision,
            is_untrusted=policy.is_guest and (not named or bool(inside)),
            subfolder=inside,
        )
    if policy.is_guest:
        raise TokvizError(f"This server opens no folders, and {quote(name)} is no Hub name: upload the files instead.")
    raise PassingError(
        f"{quote(name, 100)} is neither a folder nor a Hub name: check the path, "
        "or give a name such as google-bert/bert-base-uncased."
    )


def allowed_repository(typed: str, revision: str | None, policy: Policy) -> Repository:
    named = _named_repository(typed, revision, policy.named)
    if policy.only_named and not named:
        raise _not_named(policy)
    repository = named or _repository(typed, revision)
    assert repository
    return repository


def _not_named(policy: Policy) -> TokvizError:
    message = f"This server opens only {listing(policy.named)}, as its host named them: pick one."
    return TokvizError(message, checkpoint=policy.named[0])


def is_among(origin: Origin, names: Collection[str]) -> bool:
    if origin.kind == "hub":
        return _named_repository(origin.name, origin.revision, names) is not None
    return origin.name in names


def _repository(typed: str, revision: str | None = None) -> Repository | None:
    parsed = hub.parse(typed)
    return parsed and (parsed[0], (revision or "").strip() or parsed[1])


def _named_repository(typed: str, revision: str | None, names: Collection[str]) -> Repository | None:
    """The repository as the host spelled it, since each spelling gets a cache of its own.

    A name stands for one revision, as anyone can propose another, and a folder's name for no repository.
    """
    asked = _repository(typed, revision)
    for named in filter(None, (_repository(name) for name in names if not local_folder(name))):
        if asked and (named[0].lower(), named[1] or "main") == (asked[0].lower(), asked[1] or "main"):
            return named
    return None


def local_folder(name: str) -> Path | None:
    """The folder of that name, or the one that holds the tokenizer file of that name."""
    try:
        path = Path(name).expanduser()
        if path.is_file() and is_tokenizer_file(path.name):
            return path.parent.resolve()
        return path.resolve() if name and path.is_dir() else None
    except (OSError, ValueError, RuntimeError):
        return None
