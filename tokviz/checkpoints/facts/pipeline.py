"""The stages of a `tokenizers` pipeline, as data and in plain words."""

import json
from typing import Any

from tokviz.wording import quote

STAGES = ("normalizer", "pre-tokenizer", "model", "post-processor", "decoder")
_ATTRIBUTES = {stage: stage.replace("-", "_") for stage in STAGES if stage != "model"}
_MODEL_OPTIONS = ("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback", "ignore_merges")

_FIXED = {
    "NFC": "composes characters (NFC)",
    "NFD": "decomposes characters (NFD)",
    "NFKC": "folds look-alike characters (NFKC)",
    "NFKD": "folds and decomposes characters (NFKD)",
    "Lowercase": "lowercases",
    "StripAccents": "strips accents",
    "Strip": "strips whitespace at the ends",
    "Precompiled": "applies SentencePiece's character map",
    "BertPreTokenizer": "splits at whitespace and punctuation",
    "Whitespace": "splits between words and other characters",
    "WhitespaceSplit": "splits at whitespace",
    "Punctuation": "splits at punctuation",
    "BPE": "BPE: merges pairs by rank",
    "WordPiece": "WordPiece: takes the longest match",
    "Unigram": "Unigram: takes the likeliest split",
    "WordLevel": "looks up whole words",
}
_DECODERS = {
    "WordPiece": "joins continuation pieces",
    "ByteLevel": "turns bytes back into text",
    "Metaspace": "turns “▁” back into spaces",
    "ByteFallback": "turns byte tokens back into text",
    "Fuse": "joins the tokens",
}


def stages(backend: Any) -> dict[str, Any]:
    """Each stage as the library serialises it, since raw files differ where nothing does. Vocabularies are left out."""
    from tokenizers import Tokenizer, models

    shell = Tokenizer(models.WordLevel({}))
    for attribute in _ATTRIBUTES.values():
        if (part := getattr(backend, attribute)) is not None:
            setattr(shell, attribute, part)
    saved = json.loads(shell.to_str())
    options = {name: value for name in _MODEL_OPTIONS if (value := getattr(backend.model, name, None))}
    model = {"type": type(backend.model).__name__, **options}
    return {stage: saved[_ATTRIBUTES[stage]] if stage in _ATTRIBUTES else model for stage in STAGES}


def model_state(backend: Any) -> dict[str, Any]:
    """The model with its vocabulary, as `tokenizer.json` would hold it."""
    from tokenizers import Tokenizer

    return dict(json.loads(Tokenizer(backend.model).to_str())["model"])


def steps(state: Any) -> list[dict[str, Any]]:
    """A stage's steps, out of any sequences that they stand in."""
    if state is None or state["type"] != "Sequence":
        return [state] if state else []
    inner = next(value for value in state.values() if isinstance(value, list))
    return [step for each in inner for step in steps(each)]


def in_words(stage: str, state: Any) -> list[str]:
    """One phrase for each step of a stage."""
    return [phrase for step in steps(state) if (phrase := _phrase(stage, step))]


def _phrase(stage: str, state: dict[str, Any]) -> str:
    kind = state["type"]
    if stage == "decoder" and kind in _DECODERS:
        return _DECODERS[kind]
    if stage == "post-processor":
        return _framing(state)
    if stage == "model":
        extras = {"byte_fallback": "falls back to bytes", "ignore_merges": "keeps known words whole"}
        return ", ".join([_FIXED.get(kind, kind), *(words for name, words in extras.items() if name in state)])
    pattern = quote(next(iter(state["pattern"].values())), 200) if "pattern" in state else ""
    if kind == "BertNormalizer":
        strips = state["lowercase"] if state["strip_accents"] is None else state["strip_accents"]
        steps = {
            "removes control characters": state["clean_text"],
            "sets Chinese characters apart": state["handle_chinese_chars"],
            "lowercases": state["lowercase"],
            "strips accents": strips,
        }
        return ", ".join(words for words, on in steps.items() if on)
    if kind == "ByteLevel":
        steps = {"puts a space first": state.get("add_prefix_space"), "splits as GPT-2 does": state.get("use_regex")}
        return ", ".join([*(words for words, on in steps.items() if on), "writes each byte as a character"])
    if kind == "Metaspace":
        splits = ", and splits there" if state["split"] else ""
        return f"writes spaces as “▁” (one first: {state['prepend_scheme']}){splits}"
    if kind == "Digits":
        return "splits off " + ("each digit" if state["individual_digits"] else "runs of digits")
    if kind == "Split":
        return f"splits by {pattern}"
    if kind == "Replace":
        return f"replaces {pattern} with {quote(state['content'])}"
    return f"puts {quote(state['prepend'])} first" if kind == "Prepend" else _FIXED.get(kind, kind)


def _framing(state: dict[str, Any]) -> str:
    if "cls" in state:
        return f"frames a text as {state['cls'][0]} text {state['sep'][0]}"
    parts = [part.get("SpecialToken", {"id": "text"})["id"] for part in state.get("single", ())]
    return f"frames a text as {' '.join(parts)}" if len(parts) > 1 else ""
