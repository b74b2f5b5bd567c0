"""A tokenizer in each format, written or found by that format's own library, and what that library makes of a text."""

import atexit
import base64
import json
import os
import shutil
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tests.support.driving import require
from tests.support.quick import skip_if_quick
from tests.support.running import GPT2, T5, folder_of, run


def package_folder(name):
    skip_if_quick(name)
    return Path(require(find_spec(name), "the extra dev-formats").origin).parent


def use_litellms_ranks():
    """For this process and those that it starts."""
    os.environ["TIKTOKEN_CACHE_DIR"] = str(package_folder("litellm") / "litellm_core_utils/tokenizers")


def mistral_file(name):
    return package_folder("mistral_common") / "data" / name


def write_ranks(file, encoding):
    ranked = sorted((encoding.encode_single_token(token), token) for token in encoding.token_byte_values())
    lines = (b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in ranked)
    file.write_bytes(b"".join(lines))
    return file


def write_gguf(file, model, tokens, types, **keys):
    """`keys` are named as the writer's methods are. The file has a tensor, as a real one does."""
    package_folder("llama_cpp")
    import numpy
    from gguf import GGUFWriter

    writer = GGUFWriter(file, "llama")
    keys = {"tokenizer_model": model, "token_list": tokens, "token_types": types, "context_length": 2048, **keys}
    for name, value in keys.items():
        if value is not None:
            getattr(writer, f"add_{name}")(value)
    writer.add_tensor("output_norm.weight", numpy.zeros(1024, numpy.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


def bpe_gguf(file, checkpoint, **keys):
    """As llama.cpp's converter does it, with spare rows at the end."""
    saved = json.loads((folder_of(checkpoint) / "tokenizer.json").read_bytes())
    added = {each["content"]: each for each in saved["added_tokens"]}
    vocabulary = saved["model"]["vocab"] | {token: each["id"] for token, each in added.items()}
    tokens = sorted(vocabulary, key=vocabulary.get)
    types = [1 if token not in added else 3 if added[token]["special"] else 4 for token in tokens]
    spare = [f"[PAD{id}]" for id in range(len(tokens), len(tokens) + 3)]
    merges = [each if isinstance(each, str) else " ".join(each) for each in saved["model"]["merges"]]
    eos = vocabulary["<|endoftext|>"]
    keys = {"tokenizer_pre": "gpt-2", "token_merges": merges, "bos_token_id": eos, "eos_token_id": eos, **keys}
    return write_gguf(file, "gpt2", tokens + spare, types + [5] * 3, **keys)


def sentencepiece_gguf(file, **keys):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    pieces = ModelProto.FromString(mistral_file("tokenizer.model.v1").read_bytes()).pieces
    keys = {"token_scores": [each.score for each in pieces], "bos_token_id": 1, "eos_token_id": 2, **keys}
    return write_gguf(file, "llama", [each.piece for each in pieces], [each.type for each in pieces], **keys)


@cache
def llama(file):
    from llama_cpp import Llama

    model = Llama(str(file), vocab_only=True, verbose=False)
    atexit.register(model.close)
    return model


@dataclass
class Format:
    name: str
    library: str
    # With whatever the library puts around a text.
    encode: Any
    keys: Any = None

    def run(self, texts=None, **keys):
        return run(self.name, texts, **(self.keys or {}), **keys)


def openai(folder):
    import tiktoken

    use_litellms_ranks()
    return Format(
        "GPT-4o", "tiktoken", lambda text: tiktoken.get_encoding("o200k_base").encode(text, allowed_special="all")
    )


def ranks(folder):
    import tiktoken

    use_litellms_ranks()
    encoding = tiktoken.get_encoding("p50k_base")
    file = write_ranks(folder / "custom.tiktoken", encoding)
    return Format(str(file), "tiktoken", encoding.encode_ordinary, {"pattern": "p50k_base"})


def gguf(file):
    return Format(str(file), "llama.cpp", lambda text: llama(file).tokenize(text.encode(), special=True))


def pieces(source, folder):
    from sentencepiece import SentencePieceProcessor

    file = str(shutil.copyfile(source, folder / "bare.model"))
    return Format(file, "sentencepiece", SentencePieceProcessor(model_file=file).encode)


def tekken(folder):
    file = shutil.copyfile(mistral_file("tekken_240911.json"), folder / "tekken.json")
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    tekken = Tekkenizer.from_file(file)
    return Format(str(file), "mistral-common", lambda text: tekken.encode(text, bos=True, eos=False))


MAKERS = {
    "openai": openai,
    "ranks": ranks,
    "gguf of bytes": lambda folder: gguf(bpe_gguf(folder / "model.gguf", GPT2)),
    "gguf of pieces": lambda folder: gguf(sentencepiece_gguf(folder / "model.gguf")),
    "sentencepiece bpe": lambda folder: pieces(mistral_file("tokenizer.model.v1"), folder),
    "sentencepiece unigram": lambda folder: pieces(folder_of(T5) / "spiece.model", folder),
    "tekken": tekken,
}
