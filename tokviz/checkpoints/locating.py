"""From the name that someone typed to the folder that holds its files."""

from pathlib import Path

from tokviz.checkpoints import hub
from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.folders import is_tokenizer_file
from tokviz.checkpoints.reference import DEMOS, Policy
from tokviz.errors import TokvizError
from tokviz.wording import quote


def locate(typed: str, revision: str | None, policy: Policy) -> Origin:
    name = typed.strip().strip("\"'")
    if name.lower().startswith("demo:"):
        if name.lower() not in DEMOS:
            raise TokvizError(f"There is no {quote(name)}: the demos are demo:wordpiece and demo:bpe.")
        return Origin("demo", name.lower(), DEMOS[name.lower()])
    if name.startswith("upload:"):
        if name not in policy.uploads:
            raise TokvizError(f"{quote(name)} was uploaded in another visit: upload its files again.")
        return Origin("upload", name, policy.uploads[name])
    if policy.folders and (folder := _folder(name)):
        return Origin("folder", name, folder)
    if repository := hub.parse(name):
        name, revision = repository[0], (revision or "").strip() or repository[1]
        return Origin("hub", name, hub.snapshot(name, revision, policy), revision)
    if not policy.folders:
        raise TokvizError(f"This server opens no folders, and {quote(name)} is no Hub name: upload the files instead.")
    raise TokvizError(
        f"{quote(name, 100)} is neither a folder nor a Hub name: check the path, "
        "or give a name such as google-bert/bert-base-uncased."
    )


def _folder(name: str) -> Path | None:
    """The folder of that name, or the one that holds the tokenizer file of that name."""
    try:
        path = Path(name).expanduser()
        if path.is_file() and is_tokenizer_file(path.name):
            return path.parent.resolve()
        return path.resolve() if name and path.is_dir() else None
    except (OSError, ValueError, RuntimeError):
        return None
