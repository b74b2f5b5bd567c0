"""The one way in: `load(reference, policy)`, with a bounded cache behind it."""

import threading
import weakref
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from tokviz.case.links import RECORDED
from tokviz.checkpoints.checkpoint import Checkpoint, Origin
from tokviz.checkpoints.facts.model import ModelFacts, read_model_facts
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts, read_facts
from tokviz.checkpoints.files import adapter_base, file_times, is_tokenizer_file
from tokviz.checkpoints.formats.bridge import bridge
from tokviz.checkpoints.formats.reading import reader_of
from tokviz.checkpoints.formats.tiktoken import read_named
from tokviz.checkpoints.loading.changes import with_changes
from tokviz.checkpoints.loading.hub_cache import discard_damaged
from tokviz.checkpoints.loading.locating import locate
from tokviz.checkpoints.loading.lone_files import locate_tokenizer
from tokviz.checkpoints.loading.objects import private_copy, tokenizer_in
from tokviz.checkpoints.loading.processors import read_processor
from tokviz.checkpoints.loading.sanitizing import sanitized_copy
from tokviz.checkpoints.loading.tokenizer import read_as_file_says, read_tokenizer
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.processor import Processor, takes_pictures
from tokviz.checkpoints.reference import Changes, Reference
from tokviz.errors import PassingError, TokvizError, first_line, is_fault
from tokviz.wording import quote

# The library's lazy imports are not safe to start from two threads at once.
_IMPORT_LOCK = threading.Lock()
_OWNER = Policy()
_loading = threading.Condition()
_bases: LRUCache[tuple[Any, ...], Checkpoint] = LRUCache(maxsize=8)
_variants: LRUCache[tuple[Any, ...], Checkpoint] = LRUCache(maxsize=8)
# A class can have more open than these hold, and each keystroke would then load or copy a tokenizer.
_in_use: weakref.WeakValueDictionary[tuple[Any, ...], Checkpoint] = weakref.WeakValueDictionary()


def load(reference: Reference, policy: Policy = _OWNER, keep: bool = True) -> Checkpoint:
    """The checkpoint with the reference's changes made. Raises `TokvizError` with the remedy.

    With `keep` false it does not enter the cache, as suits a scan of many.
    """
    if reference.follow_file and reference.add_prefix_space is not None:
        raise TokvizError(
            "follow_file takes the prefix space from the file: unset add_prefix_space.", add_prefix_space=None
        )
    with _IMPORT_LOCK:
        from transformers import AutoConfig, AutoTokenizer  # noqa: F401

    # The cache keeps a policy as part of its key, and must not keep a visitor's recording with it.
    recorded, policy = policy.recorded, replace(policy, recorded={})
    if reference.name.startswith(RECORDED):
        return _recorded(reference, recorded.get(reference.name), policy)
    origin = replace(
        locate_tokenizer(reference, policy),
        add_prefix_space=reference.add_prefix_space,
        follow_file=reference.follow_file,
        pattern=reference.pattern,
    )
    model = locate(reference.model, None, policy) if reference.model else None
    try:
        base = (_base if keep else _read_base)(origin, model, policy, _times(origin) + _times(model))
    except TokvizError as error:
        error.may_pass |= origin.kind == "folder"
        for each in (origin, model):
            if each and each.kind == "hub" and each.folder:
                discard_damaged(each.folder, each.name, is_tokenizer_file)
        raise
    except OSError as error:
        raise PassingError(f"{origin.name} cannot be read ({first_line(error)}): check its permissions.") from error
    except (TypeError, AttributeError, KeyError) as error:
        cause = f"A config file of {origin.name} has a value of the wrong kind ({first_line(error)})"
        raise TokvizError(f"{cause}: get its files again.") from error
    except BaseException as error:
        if not is_fault(error):
            raise
        cause = f"The tokenizer of {origin.name} crashes the library ({first_line(error)})"
        raise TokvizError(f"{cause}: its tokenizer.json is damaged, so get that file again.") from error
    _refuse_idle_keys(reference, base)
    return _variant(base, reference.changes) if reference.changes else base


def _recorded(reference: Reference, base: Checkpoint | None, policy: Policy) -> Checkpoint:
    if base is None:
        raise TokvizError(
            f"{quote(reference.name)} belongs to a recording that is not open: "
            "upload that recording on Explore, or name a checkpoint."
        )
    for key in ("revision", "follow_file", "add_prefix_space"):
        if getattr(reference, key):
            raise TokvizError(f"{key} cannot apply to a tokenizer that was recorded: unset it.", **{key: None})
    _refuse_idle_keys(reference, base)
    if reference.model:
        base = _with_model(base, locate(reference.model, None, policy), policy)
    return _variant(base, reference.changes) if reference.changes else base


def _refuse_idle_keys(reference: Reference, checkpoint: Checkpoint) -> None:
    engine = checkpoint.facts.engine
    reasons = engine.refusals if engine else {}
    if not (reference.is_compared or (engine and engine.pattern)):
        reasons["pattern"] = "only a .tiktoken file lacks a pattern of its own"
    given = {**vars(reference), "added_tokens": reference.changes.added_tokens}
    for key, reason in reasons.items():
        if given[key]:
            raise TokvizError(f"{key} cannot apply to {reference.name}, since {reason}: unset it.", **{key: None})


def adopt(tokenizer: Any, reference: Reference) -> Checkpoint:
    """A checkpoint around a copy of someone's tokenizer or processor, which stays as it was."""
    copied = private_copy(tokenizer_in(tokenizer))
    processor = Processor(tokenizer) if takes_pictures(tokenizer) else None
    if template := getattr(tokenizer, "chat_template", None):
        copied.chat_template = template
    if reference.follow_file:
        raise TokvizError("A tokenizer object has no file to follow: pass the checkpoint's name or folder.")
    if reference.add_prefix_space is not None:
        raise TokvizError(
            "add_prefix_space works at load time only: pass it to `from_pretrained`, or pass a name here."
        )
    model: Origin | None = None
    if reference.model:
        model = locate(reference.model, None, _OWNER)
    elif copied.name_or_path:
        with suppress(TokvizError):  # The findings make do without a config.
            model = locate(str(copied.name_or_path), None, _OWNER)
    origin = Origin("object", reference.name, is_bare=not hasattr(tokenizer, "save_pretrained"))
    base = Checkpoint(origin, read_facts(copied), *_model(model, _OWNER), copied, processor=processor)
    _refuse_idle_keys(reference, base)
    return with_changes(base, reference.changes) if reference.changes else base


def is_in_memory(reference: Reference, policy: Policy) -> bool:
    """Whether `load` has read this tokenizer already."""
    with _loading:
        held = [(origin.name, origin.revision, loaded_under) for origin, _, loaded_under, _ in _bases]
    return (reference.name, reference.revision, policy) in held or reference.name in policy.recorded


def read_untrusted(folder: Path, name: str) -> Checkpoint:
    """Someone's tokenizer object, from files that describe it and that may be deleted afterwards."""
    # No model is looked for, since an adapter's config among the files could name any folder or repository.
    tokenizer, processor = _read(Origin("upload", name, folder, is_untrusted=True))
    of_pictures = (None, processor) if isinstance(processor, str) else (processor, None)
    return Checkpoint(Origin("object", name), _facts(tokenizer, name), None, None, tokenizer, None, False, *of_pictures)


def forget(folder: Path) -> None:
    """Drop from memory whatever was loaded from a folder."""
    with _loading:
        for key, base in list(_bases.items()):
            if any(
                each and folder in (each.folder, each.file and each.file.parent)
                for each in (base.origin, base.model_origin)
            ):
                del _bases[key]
                for changed in [each for each in _variants if each[0] is base]:
                    del _variants[changed]


def _times(origin: Origin | None) -> tuple[Any, ...]:
    """Only someone's own folder changes under a running app."""
    if origin is None or origin.kind != "folder":
        return ()
    if origin.file:
        return origin.file.stat().st_mtime_ns, origin.file.stat().st_size
    return file_times(origin.folder) if origin.folder else ()


@cached(_bases, condition=_loading)
def _base(*key: Any) -> Checkpoint:
    base = _in_use[key] = _in_use.get(key) or _read_base(*key)
    return base


def _read_base(origin: Origin, model: Origin | None, policy: Policy, times: tuple[Any, ...]) -> Checkpoint:
    if model:
        return _beside(_base(origin, None, policy, _times(origin)), model, policy)
    tokenizer, processor = _read(origin)
    facts = _facts(tokenizer, origin.name)
    of_pictures = (None, processor) if isinstance(processor, str) else (processor, None)
    return Checkpoint(origin, facts, *_model(origin, policy), tokenizer, None, policy.is_guest, *of_pictures)


def _beside(base: Checkpoint, model: Origin, policy: Policy) -> Checkpoint:
    facts, model_origin = _model(model, policy)
    if facts is None:
        raise TokvizError(f"model is {model.name}, which has no config.json: name the model's own checkpoint.")
    return replace(base, model=facts, model_origin=model_origin)


_with_model = cached(_variants, condition=_loading)(_beside)


def _facts(tokenizer: Any, name: str) -> TokenizerFacts:
    try:
        return read_facts(tokenizer)
    except TokvizError:
        raise
    except Exception as error:  # Some load and then refuse plain text, such as those that want layout boxes.
        raise TokvizError(
            f"The tokenizer in {name} loads but cannot encode a text ({first_line(error)}): pick another."
        ) from error


def _read(origin: Origin) -> tuple[Any, Processor | str | None]:
    if origin.file:
        read = reader_of(origin.file)
        assert read
        return bridge(read(origin.file, origin.name, origin.pattern)), None
    if origin.folder is None:
        return bridge(read_named(origin.name)), None
    sanitized = sanitized_copy(origin.folder, origin.name) if origin.is_untrusted else None
    with ExitStack() as removal:
        folder = Path(removal.enter_context(sanitized)) if sanitized else origin.folder
        tokenizer = read_tokenizer(folder, origin)
        if origin.follow_file:
            tokenizer = read_as_file_says(tokenizer, folder, origin.name)
        processor = read_processor(folder, origin.name, tokenizer, origin.is_untrusted)
        if not tokenizer.is_fast:  # Copying a Python tokenizer reads its files again.
            weakref.finalize(tokenizer, removal.pop_all().close)
    return tokenizer, processor


def _model(origin: Origin | None, policy: Policy) -> tuple[ModelFacts | None, Origin | None]:
    """The config of the checkpoint or, for an adapter, of its base model."""
    if origin is None or origin.folder is None:
        return None, None
    if facts := read_model_facts(origin.folder, origin.name):
        return facts, origin
    if name := adapter_base(origin.folder, origin.name):
        with suppress(TokvizError):  # An adapter often names a path on the machine that trained it.
            base = locate(name, None, policy)
            assert base.folder
            return read_model_facts(base.folder, base.name), base
    return None, None


@cached(_variants, condition=_loading)
def _variant(base: Checkpoint, changes: Changes) -> Checkpoint:
    variant = _in_use[base, changes] = _in_use.get((base, changes)) or with_changes(base, changes)
    return variant
