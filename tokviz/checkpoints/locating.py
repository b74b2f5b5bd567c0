"""From the name that someone typed to the folder that holds its files."""

from collections.abc import Iterable
from pathlib import Path

from tokviz.checkpoints import hub
from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.folders import is_tokenizer_file
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import DEMOS
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote


def locate(typed: str, revision: str | None, policy: Policy) -> Origin:
    name = typed.strip().strip("\"'")
    if name.lower().startswith("demo:"):
        if name.lower() not in DEMOS:
            raise TokvizError(f"There is no {quote(name)}: the demos are demo:wordpiece and demo:bpe.")
        return Origin("demo", name.lower(), DEMOS[name.lower()])
    is_named = is_among(name, revision, policy.named)
    if policy.only_named and not is_named:
        raise TokvizError(
            f"This server opens only {listing(policy.named)}, as its host named them: pick one.",
            checkpoint=policy.named[0],
        )
    if name.startswith("upload:"):
        if name not in policy.uploads:
            raise TokvizError(f"{quote(name)} was uploaded in another visit: upload its files again.")
        return Origin("upload", name, policy.uploads[name], is_untrusted=policy.is_guest)
    if (not policy.is_guest or name in policy.named) and (folder := _folder(name)):
        return Origin("folder", name, folder)
    if repository := hub.parse(name):
        name, revision = repository[0], (revision or "").strip() or repository[1]
        folder = hub.snapshot(name, revision, policy)
        return Origin("hub", name, folder, revision, is_untrusted=policy.is_guest and not is_named)
    if policy.is_guest:
        raise TokvizError(f"This server opens no folders, and {quote(name)} is no Hub name: upload the files instead.")
    raise TokvizError(
        f"{quote(name, 100)} is neither a folder nor a Hub name: check the path, "
        "or give a name such as google-bert/bert-base-uncased."
    )


def is_among(name: str, revision: str | None, names: Iterable[str]) -> bool:
    """A Hub name stands for one revision, since anyone can propose another in a pull request."""

    def identity(typed: str, asked: str | None = None) -> tuple[str, str]:
        repository = hub.parse(typed)
        return (repository[0].lower(), (asked or "").strip() or repository[1] or "main") if repository else (typed, "")

    return identity(name, revision) in map(identity, names)


def _folder(name: str) -> Path | None:
    """The folder of that name, or the one that holds the tokenizer file of that name."""
    try:
        path = Path(name).expanduser()
        if path.is_file() and is_tokenizer_file(path.name):
            return path.parent.resolve()
        return path.resolve() if name and path.is_dir() else None
    except (OSError, ValueError, RuntimeError):
        return None
