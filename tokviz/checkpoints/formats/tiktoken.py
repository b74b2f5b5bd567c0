"""OpenAI's encodings, by name or as a `.tiktoken` file of ranks."""

import base64
import re
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tokviz.checkpoints.formats.engine import Engine
from tokviz.checkpoints.pieces import byte_token
from tokviz.errors import PassingError, TokvizError, first_line
from tokviz.internals.tiktoken import is_registered, pattern_of, patterns_by_name, special_tokens_of
from tokviz.jobs import within
from tokviz.wording import listing, quote

RANK_LINE = re.compile(r"\s*([A-Za-z0-9+/=]+)[ \t]+(\d{1,9})\s", re.ASCII)
_USUAL_PATTERN = "cl100k_base"
_SECONDS_TO_DOWNLOAD = 60
_FILE_LINES = """\
import base64

import tiktoken

with open(path, encoding="utf-8-sig") as file:
    lines = [line.split() for line in file if line.strip()]
ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
encoding = tiktoken.Encoding("from-file", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})"""


def encoding_name(typed: str) -> str | None:
    """The encoding of that name, or of that OpenAI model. `gpt2` is a name on the Hub."""
    name = typed.lower()
    if "/" in name or name == "gpt2" or Path(name).suffix in (".gguf", ".tiktoken", ".model", ".json"):
        return None
    import tiktoken

    # tiktoken goes by the start of a fine-tune's name, and so takes ft:gpt-4.1 for ft:gpt-4.
    name = name.split(":")[1] if name.startswith("ft:") else name.partition(":ft-")[0]
    try:
        return name if name in tiktoken.list_encoding_names() else tiktoken.encoding_name_for_model(name)
    except KeyError:
        return None


def read_named(typed: str) -> Engine:
    import tiktoken

    name = encoding_name(typed) or typed
    try:
        encoding = within(_SECONDS_TO_DOWNLOAD, lambda: tiktoken.get_encoding(name))
    except (OSError, ValueError) as error:
        raise PassingError(
            f"tiktoken could not download the ranks of {name}, which it does once: check the connection, "
            "or set TIKTOKEN_CACHE_DIR to a folder that has them."
        ) from error
    return _engine(encoding, f'import tiktoken\n\nencoding = tiktoken.get_encoding("{name}")')


def read_live(encoding: Any) -> Engine:
    if is_registered(encoding):
        return read_named(encoding.name)
    return _engine(encoding, "encoding = ...  # Put your tiktoken.Encoding here.")


def read(file: Path, name: str, pattern: str | None) -> Engine:
    import tiktoken

    ranks = _ranks(file, name)
    stem = file.stem.lower()
    chosen = pattern or (stem if stem in patterns_by_name() else _USUAL_PATTERN)
    expression = patterns_by_name().get(chosen.strip().lower(), chosen)
    try:
        if re.fullmatch(r"[\w .-]+", expression):
            raise ValueError("it would match only itself")
        encoding = tiktoken.Encoding(file.stem, pat_str=expression, mergeable_ranks=ranks, special_tokens={})
    except ValueError as error:
        raise TokvizError(
            f"pattern is {quote(chosen)}, which is no encoding's name and no regular expression to split by "
            f"({first_line(error)}): give an expression, or one of {listing(patterns_by_name(), 9)}.",
            pattern=None,
        ) from None
    source = f"that of {chosen}" if expression != chosen else "as given"
    is_guessed = not pattern and chosen != stem
    guess = (
        f"{name} holds no pattern, so that of {chosen} is used.",
        "A model that was trained with another pattern gets other ids. Set pattern to an encoding's name, "
        "or to the regular expression from the model's own code.",
    )
    return replace(
        _engine(encoding, _FILE_LINES),
        algorithm=f"Byte-level BPE, pattern {source}",
        frame=None,
        pattern=expression,
        guess=guess if is_guessed else None,
        details=[("pattern", f"{source}{', by default' if is_guessed else ''}: {expression}")],
    )


def _ranks(file: Path, name: str) -> dict[bytes, int]:
    """tiktoken's own reader keeps a copy by the file's path, and would not see the file change."""
    ranks = {}
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").split("\n"), 1):
        if (found := RANK_LINE.fullmatch(line.rstrip() + "\n")) and len(found[1]) % 4 == 0:
            ranks[base64.b64decode(found[1])] = int(found[2])
        elif line.strip():
            raise TokvizError(f"Line {number:,} of {name} is not a token in base64 and its rank: get that file again.")
    if not ranks or len(set(ranks.values())) < len(ranks) or max(ranks.values()) > 2 * len(ranks) + 1000:
        raise TokvizError(f"{name} does not give each of its tokens a rank of its own, from 0 on: get that file again.")
    return ranks


def _engine(encoding: Any, loading: str) -> Engine:
    tokens: list[str | None] = [None] * encoding.n_vocab
    ranks = {data: encoding.encode_single_token(data) for data in encoding.token_byte_values()}
    for data, id in ranks.items():
        tokens[id] = byte_token(data)
    specials = special_tokens_of(encoding)
    for token, id in reversed(specials.items()):  # Of two names for one id, the first is the one in use.
        tokens[id] = token

    def encode(texts: list[str], reads_specials: bool) -> list[list[int]]:
        if reads_specials and specials:
            return [encoding.encode(text, allowed_special="all") for text in texts]
        return [encoding.encode_ordinary(text) for text in texts]

    def python(frames: bool, reads_specials: bool) -> str:
        call = 'encode(text, allowed_special="all")' if reads_specials else "encode_ordinary(text)"
        return f"{loading}\nids = [encoding.{call} for text in texts]"

    return Engine(
        library="tiktoken",
        version=version("tiktoken"),
        algorithm=f"Byte-level BPE, {encoding.name}",
        tokens=tokens,
        spelling="bytes",
        encode=encode,
        python=python,
        specials=frozenset(specials.values()),
        roles={"eos": specials["<|endoftext|>"]} if "<|endoftext|>" in specials else {},
        # In the harmony format, these end an answer and a tool call.
        stop_ids=frozenset(specials[name] for name in ("<|return|>", "<|call|>") if name in specials),
        merges=hash(frozenset(ranks.items())),
        settings={"pre-tokenizer": {"pattern": pattern_of(encoding)}},
        details=[("encoding", encoding.name), ("pattern", pattern_of(encoding))],
    )
