"""The vocabulary of a GGUF file, as llama.cpp runs it."""

import re
import tempfile
import weakref
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from tokviz.checkpoints.formats import gguf_worker
from tokviz.checkpoints.formats.engine import Engine, Spelling, require
from tokviz.checkpoints.formats.gguf_header import read_header
from tokviz.errors import TokvizError, first_line
from tokviz.workers import Worker, WorkerError

_SECONDS = 120
# Bits of llama.cpp's token attributes.
_UNKNOWN, _CONTROL, _USER_DEFINED = 1, 8, 16
_ROLES = {"bos": "bos", "eos": "eos", "pad": "padding", "unk": "unknown", "mask": "mask"}
_ALGORITHMS = {"llama": "BPE", "gpt2": "BPE", "gemma4": "BPE", "bert": "WordPiece", "t5": "Unigram"}
# What llama.cpp passes over when it looks for a model: projectors, importance matrices, draft heads and later parts.
_BESIDE_A_MODEL = re.compile(r"mmproj|imatrix|mtp-|eagle3-|dflash-|dspark-|-(?!00001)\d{5}-of-\d{5}\.")
_STAGE_KEYS = {
    "normalizer": ("add_space_prefix", "remove_extra_whitespaces", "precompiled_charsmap"),
    "pre-tokenizer": ("pre",),
    "model": ("model", "merges", "scores"),
}
_PYTHON = """\
from llama_cpp import Llama

llama = Llama(path, vocab_only=True, verbose=False)
ids = [llama.tokenize(text.encode(), add_bos={}, special={}) for text in texts]
llama.close()"""


class _Llama:
    """llama.cpp in a worker, which starts again after it has aborted."""

    def __init__(self, header: bytes, name: str) -> None:
        self._name, self._worker = name, Worker()
        weakref.finalize(self, self._worker.stop)
        self._folder = tempfile.TemporaryDirectory(prefix="tokviz-gguf-")
        self._file = Path(self._folder.name, "vocabulary.gguf")
        self._file.write_bytes(header)
        try:
            self.vocabulary = self._worker.call(gguf_worker.describe, self._file, seconds=_SECONDS)
        except Exception as error:  # Even its import can fail in any way, since it loads a compiled library.
            self._worker.stop()
            reason = "it aborts or hangs" if isinstance(error, WorkerError) else first_line(error)
            raise TokvizError(
                f"llama.cpp cannot load the vocabulary of {name} ({reason}): "
                "convert the model anew, or upgrade llama-cpp-python."
            ) from None

    def ids(self, texts: list[str], reads_specials: bool, frames: bool = False) -> list[list[int]]:
        try:
            return self._worker.call(gguf_worker.tokenize, self._file, texts, frames, reads_specials, seconds=_SECONDS)
        except (WorkerError, MemoryError):
            raise TokvizError(
                f"llama.cpp aborts or hangs on this text with {self._name}, as when the vocabulary lacks one of its "
                "bytes: change the text, or convert the model anew."
            ) from None


def holds_a_model(path: str) -> bool:
    name = PurePosixPath(path).name
    return name.lower().endswith(".gguf") and not _BESIDE_A_MODEL.search(name)


def read(file: Path, name: str, pattern: str | None) -> Engine:
    require("llama_cpp", "llama-cpp-python", "gguf", name)
    with file.open("rb") as stream:
        header, values = read_header(stream, name)
    kind = values.get("tokenizer.ggml.model")
    if kind in (None, "none", "no_vocab"):
        raise TokvizError(f"{name} holds no vocabulary: pick the language model's file, or the first of its parts.")
    llama = _Llama(header, name)
    tokens, attributes = llama.vocabulary.tokens, llama.vocabulary.attributes
    (plain,), (framed,) = llama.ids(["a a"], False), llama.ids(["a a"], False, frames=True)
    start = next(at for at in range(len(framed) + 1) if framed[at : at + len(plain)] == plain)
    frame = framed[:start], framed[start + len(plain) :]
    spelled = "".join(tokens[id] for id in plain).replace("<0xE2><0x96><0x81>", "▁")
    spelling: Spelling = "wordpiece" if kind == "bert" else "bytes" if "Ġ" in spelled else "spaces"
    specials = frozenset(id for id, bits in enumerate(attributes) if bits & (_UNKNOWN | _CONTROL))
    if spelling == "wordpiece":
        tokens = [token if id in specials else _as_wordpiece(token) for id, token in enumerate(tokens)]
    stated = {role: values.get(f"tokenizer.ggml.{key}_token_id") for role, key in _ROLES.items()}
    added = {role: ids[0] for role, ids in zip(("bos", "eos"), frame, strict=True) if ids and kind != "bert"}
    pre, limit = values.get("tokenizer.ggml.pre"), values.get(f"{values.get('general.architecture')}.context_length")
    # The first has a default for each kind, and only BPE reads the second.
    in_effect = {"add_space_prefix": spelled.startswith("▁"), "pre": (pre or "default") if kind == "gpt2" else None}
    guess = (
        f"{name} names no pre-tokenizer, so llama.cpp splits by its default.",
        "Most models were trained with another, and then get other ids. Convert the model with a newer llama.cpp.",
    )
    return Engine(
        library="llama.cpp",
        version=f"(llama-cpp-python {version('llama-cpp-python')})",
        algorithm=("Byte-level " if spelling == "bytes" else "") + _ALGORITHMS.get(kind, str(kind)),
        # The converter fills the vocabulary up to the model's rows with such names.
        tokens=[None if token == f"[PAD{id}]" else token for id, token in enumerate(tokens)],
        spelling=spelling,
        encode=llama.ids,
        python=_PYTHON.format,
        specials=specials,
        added=frozenset(id for id, bits in enumerate(attributes) if bits & _USER_DEFINED and tokens[id] != f"[PAD{id}]")
        - specials,
        roles=added | {role: id for role, id in stated.items() if type(id) is int and 0 <= id < len(tokens)},
        frame=frame,
        # The other kinds rewrite a text before they split it, and llama.cpp does not say how.
        offsets="derived" if kind in ("llama", "gpt2", "gemma4") else None,
        puts_space_first=spelled.startswith("▁"),
        chat_template=_templates(values),
        frames_chats=True,
        stop_ids=frozenset(llama.vocabulary.stops),
        limit=limit if type(limit) is int and limit > 0 else None,
        merges=hash(tuple(values.get("tokenizer.ggml.merges", ()))) if kind == "gpt2" else None,
        settings={
            stage: {key: in_effect.get(key, values.get(f"tokenizer.ggml.{key}")) for key in keys}
            for stage, keys in _STAGE_KEYS.items()
        },
        guess=guess if kind == "gpt2" and not pre else None,
        details=[
            ("architecture", str(values.get("general.architecture"))),
            ("kind of vocabulary", str(kind)),
            ("pre-tokenizer", str(pre or "none is named")),
        ],
    )


def _templates(values: dict[str, Any]) -> str | dict[str, str] | None:
    """llama.cpp renders a chat that has tools with `tool_use`, and any chat where that is the only one."""
    named = {
        found[1] or "default": template
        for key, template in values.items()
        if (found := re.fullmatch(r"tokenizer\.chat_template(?:\.(.+))?", key)) and isinstance(template, str)
    }
    if "tool_use" in named:
        named.setdefault("default", named["tool_use"])
    return named if named.keys() - {"default"} else named.get("default")


def _as_wordpiece(token: str) -> str:
    """GGUF marks the start of a word, where BERT's own files mark what goes on with one."""
    if token.startswith("[") and token.endswith("]") and len(token) > 2:
        return token
    return token[1:] if token.startswith("▁") else f"##{token}"
