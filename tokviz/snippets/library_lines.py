"""The lines for a tokenizer that another library than transformers runs."""

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import Origin
from tokviz.encoding import Batch
from tokviz.snippets.literals import call, literal

# A case with no other key needs nothing but the library.
_PLAIN_KEYS = {"version", "checkpoint", "revision", "model", "compare", "pattern", "texts", "add_special_tokens"}


def plain_script(batch: Batch) -> str | None:
    """A script that uses the library alone, if that can make the batch."""
    case, origin, engine = batch.case, batch.checkpoint.origin, batch.checkpoint.facts.engine
    if engine is None or origin.folder or case.to_dict().keys() - {"split_special_tokens"} - _PLAIN_KEYS:
        return None
    if case.split_special_tokens is False and not engine.reads_specials:
        return None
    frames, reads_specials = case.add_special_tokens is not False, not case.split_special_tokens
    imports, _, code = engine.python(frames, reads_specials).rpartition("\n\n")
    lines = [
        *(["from huggingface_hub import hf_hub_download"] if origin.kind == "hub" else []),
        *([imports, ""] if imports else []),
        *_path_lines(origin),
        *([f"pattern = {literal(engine.pattern)}"] if engine.pattern else []),
        f"texts = {literal(case.texts)}",
        code,
        'batch = {"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}',
    ]
    return "\n".join(lines) + "\n"


def _path_lines(origin: Origin) -> list[str]:
    if origin.file is None:
        return []
    if origin.kind != "hub":
        return [*_upload_note(origin), f"path = {literal(_location(origin))}"]
    revision = {"revision": origin.revision} if origin.revision else {}
    download = call("path = hf_hub_download", literal(origin.name), literal(_inside(origin)), **revision)
    return ["# This downloads the weights too.", download] if origin.file.suffix == ".gguf" else [download]


def bridge_lines(checkpoint: Checkpoint) -> list[str]:
    origin, library = checkpoint.origin, checkpoint.facts.class_name
    options = {key: value for key in ("revision", "pattern") if (value := getattr(origin, key))}
    is_live = origin.kind == "object"
    return [
        f"# {library} gives the ids. It cannot pad or cut, so tokviz wraps it as a transformers tokenizer.",
        *(["encoding = ...  # Put your tiktoken.Encoding here."] if is_live else _upload_note(origin)),
        call("tokenizer = tokviz.load_tokenizer", "encoding" if is_live else literal(_location(origin)), **options),
    ]


def _upload_note(origin: Origin) -> list[str]:
    return ["# First put the uploaded file beside this script."] if origin.kind == "upload" else []


def _location(origin: Origin) -> str:
    if origin.file is None:
        return origin.name
    return {"upload": origin.file.name, "hub": f"{origin.name}/{_inside(origin)}"}.get(origin.kind, str(origin.file))


def _inside(origin: Origin) -> str:
    assert origin.file
    return f"{origin.subfolder}/{origin.file.name}".lstrip("/")
