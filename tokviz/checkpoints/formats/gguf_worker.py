"""Runs llama.cpp on the vocabulary of a GGUF file, in a worker, since llama.cpp aborts on some files and texts."""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tokviz.workers import cap_memory

_SPARE_BYTES = 4 * 2**30


class Vocabulary(NamedTuple):
    tokens: list[str]
    attributes: list[int]
    stops: list[int]


@cache
def _load(file: Path) -> tuple[Any, Any, object]:
    """The library, the file's vocabulary, and the callback for the log, which must live as long as they do."""
    import llama_cpp as llama

    cap_memory(_SPARE_BYTES)
    os.environ["GGML_NO_BACKTRACE"] = "1"
    errors = []

    def log(level: int, text: bytes, data: object) -> None:
        if b"error" in text:
            errors.append(text.decode(errors="replace").strip().rpartition("error loading model")[2].strip(": "))

    callback = llama.llama_log_callback(log)
    llama.llama_log_set(callback, ctypes.c_void_p())
    settings = llama.llama_model_default_params()
    settings.vocab_only = True
    model = llama.llama_model_load_from_file(os.fsencode(file), settings)
    if not model:
        raise ValueError(next(iter(errors), "it gives no reason"))
    return llama, llama.llama_model_get_vocab(model), callback


def describe(file: Path) -> Vocabulary:
    llama, vocabulary, _ = _load(file)
    ids = range(llama.llama_vocab_n_tokens(vocabulary))
    return Vocabulary(
        tokens=[llama.llama_vocab_get_text(vocabulary, id).decode(errors="backslashreplace") for id in ids],
        attributes=[llama.llama_vocab_get_attr(vocabulary, id) for id in ids],
        stops=[id for id in ids if llama.llama_vocab_is_eog(vocabulary, id)],
    )


def tokenize(file: Path, texts: list[str], add_special: bool, parse_special: bool) -> list[list[int]]:
    llama, vocabulary, _ = _load(file)

    def ids_of(data: bytes, room: int) -> list[int]:
        ids = (llama.llama_token * room)()
        length = llama.llama_tokenize(vocabulary, data, len(data), ids, room, add_special, parse_special)
        return list(ids[:length]) if length >= 0 else ids_of(data, -length)

    return [ids_of(data, len(data) + 8) for data in map(str.encode, texts)]
