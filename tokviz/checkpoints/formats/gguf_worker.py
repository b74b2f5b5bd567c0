"""Runs llama.cpp on the vocabulary of the GGUF file that is its argument. llama.cpp aborts on some files and texts.

It is run as a script, and imports nothing of tokviz. Its first line of output is the vocabulary. Each line of input
is then [texts, add_special, parse_special], and is answered with their ids.
"""

import ctypes
import json
import os
import sys
from contextlib import suppress
from typing import Any

import psutil

_SPARE_BYTES = 4 * 2**30


def tokenize(llama: Any, vocabulary: Any, text: str, *flags: bool) -> list[int]:
    data = text.encode()
    room = len(data) + 8
    while True:
        ids = (llama.llama_token * room)()
        length = llama.llama_tokenize(vocabulary, data, len(data), ids, room, *flags)
        if length >= 0:
            return list(ids[:length])
        room = -length


def describe(llama: Any, vocabulary: Any) -> dict[str, Any]:
    ids = range(llama.llama_vocab_n_tokens(vocabulary))
    return {
        "tokens": [llama.llama_vocab_get_text(vocabulary, id).decode(errors="backslashreplace") for id in ids],
        "attributes": [llama.llama_vocab_get_attr(vocabulary, id) for id in ids],
        "stops": [id for id in ids if llama.llama_vocab_is_eog(vocabulary, id)],
    }


def main() -> None:
    import llama_cpp as llama

    with suppress(ImportError, ValueError, OSError):  # Only some systems have these limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cap = psutil.Process().memory_info().vms + _SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    os.environ["GGML_NO_BACKTRACE"] = "1"
    errors = []

    def log(level: int, text: bytes, data: object) -> None:
        if b"error" in text:
            errors.append(text.decode(errors="replace").strip().rpartition("error loading model")[2].strip(": "))

    callback = llama.llama_log_callback(log)
    llama.llama_log_set(callback, ctypes.c_void_p())
    settings = llama.llama_model_default_params()
    settings.vocab_only = True
    model = llama.llama_model_load_from_file(os.fsencode(sys.argv[1]), settings)
    if not model:
        print(json.dumps({"error": next(iter(errors), "it gives no reason")}), flush=True)
        return
    vocabulary = llama.llama_model_get_vocab(model)
    print(json.dumps(describe(llama, vocabulary)), flush=True)
    for line in sys.stdin:
        texts, *flags = json.loads(line)
        print(json.dumps([tokenize(llama, vocabulary, text, *flags) for text in texts]), flush=True)


if __name__ == "__main__":
    main()
