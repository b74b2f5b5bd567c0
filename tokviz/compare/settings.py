"""What two tokenizers do besides splitting a text: special ids, frames, padding, offsets and decoding."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import PROBES
from tokviz.checkpoints.facts.pipeline import stages
from tokviz.compare.pair import Difference, Pair, changed
from tokviz.wording import quote

_ROLES = ("bos", "eos", "pad", "unk", "mask")
_DECODED_AT_ONCE = 500
# Cleaning up removes the spaces in it.
_SPACED = "well , it 's here ."


def special_ids(pair: Pair) -> dict[str, tuple[Any, ...]]:
    """By name, with None for a side that states none."""
    ids = {
        f"{role.upper()} id": tuple(
            special.id if (special := getattr(each.facts, role)) else None for each in pair.both
        )
        for role in _ROLES
    }
    return ids | {"stop ids": tuple(map(_stops, pair.both))}


def is_comparable(pair: Pair, name: str, values: tuple[Any, ...]) -> bool:
    """In one format, a token that only one side has was lost. Stop ids are in the model's files, not a tokenizer's."""
    return None not in values or (pair.is_one_format and name != "stop ids")


def _stops(checkpoint: Checkpoint) -> list[int] | None:
    source = checkpoint.model or checkpoint.facts.engine
    return (source and sorted(source.stop_ids)) or None


def of_special_ids(pair: Pair) -> Iterator[Difference]:
    stated = {name: values for name, values in special_ids(pair).items() if is_comparable(pair, name, values)}
    for name, (old, new) in stated.items():
        if name == "stop ids" and bool(pair.a.model) != bool(pair.b.model):
            # llama.cpp stops at well-known names too, whatever the file says. Only a stop that it lacks is a fault.
            config, served = (old, new) if pair.a.model else (new, old)
            if set(config) <= set(served):
                continue
        if old != new:
            first = f"no {name}" if old is None else f"the {name} {old}"
            yield Difference(
                "special-ids", f"A has {first}, and B has {'none' if new is None else new}.", 1, len(stated)
            )


def of_frames(pair: Pair) -> Iterator[Difference]:
    if pair.a.facts.frame != pair.b.facts.frame:
        framed = [[*each.facts.frame[0], *each.plain_ids(["a"])[0], *each.facts.frame[1]] for each in pair.both]
        message = "They put other special tokens around a text."
        yield Difference("frame", message, 1, 1, "post-processor", pair.example("a", framed, whole=True))
    elif not any(each.facts.engine for each in pair.both):
        yield from _of_two_texts(pair)


def _of_two_texts(pair: Pair) -> Iterator[Difference]:
    rows, frames, types = [], [], []
    for each in pair.both:
        with each.borrow() as tokenizer:
            row = tokenizer(["a"], ["b"], return_token_type_ids=True, return_special_tokens_mask=True, verbose=False)
        rows.append(row["input_ids"][0])
        marked = (id if mark else None for id, mark in zip(rows[-1], row["special_tokens_mask"][0], strict=True))
        frames.append([id for id, run in groupby(marked) for _ in ([id] if id is None else run)])
        types.append(row["token_type_ids"][0])
    if frames[0] != frames[1]:
        message = "They put other special tokens around a pair of texts."
        yield Difference("frame", message, 1, 1, "post-processor", pair.example("a, b", rows, whole=True))
    elif len(rows[0]) == len(rows[1]) and types[0] != types[1] and all(each.facts.returns_types for each in pair.both):
        message = f"The pair “a”, “b” gets the token_type_ids {types[0]} from A, and {types[1]} from B."
        yield Difference("frame", message, 1, 1, "post-processor")


def of_settings(pair: Pair) -> Iterator[Difference]:
    """For two of one format."""
    settings = list(map(_settings, pair.both))
    for name, values in changed(*settings).items():
        old, new = ("unset" if each is None else quote(each) if isinstance(each, str) else each for each in values)
        yield Difference("settings", f"{name} is {old} in A, and {new} in B.", 1, len(settings[0]))


def _settings(checkpoint: Checkpoint) -> dict[str, Any]:
    facts = checkpoint.facts
    if facts.engine:
        return {"The context length": facts.limit}
    # A token under a name of the model's own, such as image_token, which processors and templates read.
    named = {
        name: token
        for name, token in facts.template_variables.items()
        if isinstance(token, str) and name.removesuffix("_token") not in _ROLES
    }
    with checkpoint.borrow() as tokenizer:
        return named | {
            "padding_side": facts.padding_side,
            "truncation_side": facts.truncation_side,
            "model_max_length": facts.limit,
            "model_input_names": sorted(tokenizer.model_input_names),
            # transformers overrides this in each call, and a bare tokenizer applies it.
            "max_length": tokenizer.init_kwargs.get("max_length") if checkpoint.origin.is_bare else None,
        }


def of_offsets(pair: Pair) -> Iterator[Difference]:
    texts = ["a b", *PROBES]
    made = []
    for each in pair.both:
        with each.borrow_backend() as backend:
            made.append(backend.encode_batch(texts, add_special_tokens=False))
    for text, old, new in zip(texts, *made, strict=True):
        if old.ids == new.ids and old.offsets != new.offsets:
            message = f"{quote(text)} gets the same ids, and the offsets {old.offsets} from A but {new.offsets} from B."
            yield Difference("offsets", message, 1, 1)
            return


def of_decoders(pair: Pair) -> Iterator[Difference]:
    """Each side decodes the tokens that both have under one id."""
    old, new = pair.vocabularies
    shared = [id for token, id in old.items() if new.get(token) == id]
    known = set(shared)
    rows = [row for row in pair.a.plain_ids(["a b", _SPACED, *PROBES]) if known.issuperset(row)]
    if _decoder(pair.a) != _decoder(pair.b):
        rows += (shared[at : at + _DECODED_AT_ONCE] for at in range(0, len(shared), _DECODED_AT_ONCE))

    def decoded(ids: list[int]) -> list[str]:
        return [each.decode(ids, clean_up_tokenization_spaces=each.facts.cleans_up) for each in pair.both]

    for row in rows:
        if len(set(decoded(row))) > 1:
            stretches = (row[at : at + size] for size in (1, 2, 3, len(row)) for at in range(len(row)))
            ids = next(each for each in stretches if len(set(decoded(each))) > 1)
            one, other = map(quote, decoded(ids))
            yield Difference("decoding", f"A decodes the ids {ids} as {one}, and B as {other}.", 1, 1)
            return


def _decoder(checkpoint: Checkpoint) -> object:
    if not checkpoint.facts.has_stages:
        return checkpoint
    with checkpoint.borrow_backend() as backend:
        return stages(backend)["decoder"]
