"""Whether a pipeline starts anew at the space after each word, so that a text can be tokenized in parts."""

import re
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import regex

from tokviz.checkpoints.checkpoint import Checkpoint
from tokviz.checkpoints.drift import pre_tokens
from tokviz.checkpoints.facts.pipeline import stages, steps

# What a word may end in. Whitespace may not, and neither may a character that some normalizer erases.
WORD_END = r"[\w!-~]"
# One of each kind of character that pipelines tell apart, and of what can follow a space.
KINDS = ("a", "Ab", "É", "7", "1234", ".", "'s", '"', "_", "深", "я")
FOLLOWERS = (*KINDS, "", " a", "  7", "\n", "\n\na", "\t", "\u0301", "\u200b a", "🤗")

# These look at one character, or at one run of a kind. `Replace` and `Split` are judged by their patterns.
_LOCAL_STEPS = {
    "BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "Nmt", "Precompiled", "Strip", "StripAccents",
    "BertPreTokenizer", "ByteLevel", "Digits", "Metaspace", "Punctuation", "Whitespace", "WhitespaceSplit",
}  # fmt: skip
_ATOM = re.compile(r"\\[pP]\{.*?\}|\\.|\[(?:\\.|[^]])*\]|\(\?<?|.", re.DOTALL)
_LOOKS_AROUND = ("^", "$", "(?<", r"\A", r"\b", r"\B", r"\G", r"\K", r"\z", r"\Z")
_known: WeakKeyDictionary[Checkpoint, bool] = WeakKeyDictionary()


def restarts_at_spaces(checkpoint: Checkpoint) -> bool:
    if checkpoint.facts.has_stages and checkpoint not in _known:
        with checkpoint.borrow_backend() as backend:
            _known[checkpoint] = backend_restarts(backend)
    return _known.get(checkpoint, False)


def backend_restarts(backend: Any) -> bool:
    """Whether nothing reaches from a word over the space after it: no added token, replacement or pre-token."""
    added, states = backend.get_added_tokens_decoder().values(), stages(backend)
    normalize = backend.normalizer.normalize_str if backend.normalizer else str
    reaches = (
        token.rstrip or re.search(r"\S\s", normalize(token.content) if token.normalized else token.content)
        for token in added
    )
    if getattr(backend.model, "dropout", None) or any(reaches):
        return False
    return all(map(_is_local, [*steps(states["normalizer"]), *steps(states["pre-tokenizer"])])) and all(
        pre_tokens(backend, f"{one} {other}") == pre_tokens(backend, one) + pre_tokens(backend, f" {other}")
        for one, other in product(KINDS, FOLLOWERS)
    )


def _is_local(step: dict[str, Any]) -> bool:
    pattern = step.get("pattern", {})
    text = pattern.get("Regex") or re.escape(pattern.get("String", "")).replace(r"\ ", " ")
    if step["type"] == "Replace":
        return text in (" ", " {2,}", r"\s+")
    return _has_spaces_only_first(text) if step["type"] == "Split" else step["type"] in _LOCAL_STEPS


def _has_spaces_only_first(pattern: str) -> bool:
    """Whether only the start of a branch can match a space: whitespace, or one optional character."""
    atoms, depth = _ATOM.findall(pattern), 0
    for before, atom, after in zip(["|", *atoms], atoms, [*atoms[1:], ""], strict=False):
        depth += atom.startswith("(") - (atom == ")")
        try:
            is_spaced = atom[0] in r"\[. " and regex.fullmatch(atom, " ")
        except regex.error:  # The backend has a syntax of its own.
            return False
        is_first = before == "|" and depth == 0 and (atom in (" ", r"\s") or after == "?")
        if atom in _LOOKS_AROUND or (is_spaced and not is_first):
            return False
    return True
