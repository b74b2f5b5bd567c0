"""Where two vocabularies and pipelines differ, each with a text that shows it."""

import json
from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from itertools import chain
from typing import Any

from tokviz.checkpoints.drift import PROBES
from tokviz.compare import witnesses
from tokviz.compare.pair import Changes, Difference, Pair, is_ranks
from tokviz.compare.texts import differing, of_texts, witness
from tokviz.wording import count, listing, quote

_MOST_SPECIALS = 50
_MOST_NAMED = 3


def of_vocabularies(pair: Pair) -> Iterator[Difference]:
    left_out = set(_specials(pair)) if any(map(is_ranks, pair.both)) else ()
    old, new = ({token: id for token, id in each.items() if token not in left_out} for each in pair.vocabularies)
    changes = {
        "added": ("only in B", pair.b, [token for token in new if token not in old]),
        "removed": ("only in A", pair.a, [token for token in old if token not in new]),
        "renumbered": ("under another id in B", pair.a, [each for each, id in old.items() if new.get(each, id) != id]),
    }
    for kind, (where, side, tokens) in changes.items():
        if not tokens:
            continue
        first = tokens[: _MOST_NAMED + (len(tokens) == _MOST_NAMED + 1)]
        named = [
            quote(each, 30) + (f" ({old[each]} and {new[each]})" if kind == "renumbered" else "") for each in first
        ]
        named += [f"{len(tokens) - len(first):,} more"] if tokens != first else []
        message = f"{count(len(tokens), 'token')} {'is' if len(tokens) == 1 else 'are'} {where}: {listing(named)}."
        ids = {(new if side is pair.b else old)[each] for each in tokens}
        texts = list(witnesses.around(witnesses.text_of(each, side) for each in tokens))
        rows = zip(texts, side.plain_ids(texts) if texts else (), strict=True)
        shown = next((text for text, row in rows if ids.intersection(row)), None)
        example = None if shown is None else pair.example(shown)
        yield Difference(f"tokens-{kind}", message, len(tokens), len(old.keys() | new.keys()), None, example)


def of_pipelines(pair: Pair) -> Iterator[Difference]:
    """One difference for each stage: from the hard texts, or else from a text that is built to show it."""
    specials = [] if any(map(is_ranks, pair.both)) else _specials(pair)[:_MOST_SPECIALS]
    hard = [*PROBES, *(f"a {token} b" for token in specials)]
    found = {each.stage: each for each in of_texts(pair, hard, "texts", "the hard texts")}
    for stage, changes in pair.changes.items():
        if not (said := _in_words(pair, stage, changes)):
            continue
        if stage in found:
            found[stage] = replace(found[stage], message=f"{found[stage].message} {said}")
        elif example := witness(pair, witnesses.for_stage(pair, stage), stage):
            found[stage] = Difference(
                "pipeline", f"{said} So {quote(example.text)} gets other ids.", 1, 1, stage, example
            )
        else:
            message = f"{said} No text was found that shows this, so it may be harmless."
            found[stage] = Difference("pipeline", message, 1, 1, stage)
    if not pair.shows_stages:
        for text, blamed in differing(pair, witnesses.every_token(pair)):
            if blamed not in found and (blamed or not found) and (example := witness(pair, [text], blamed)):
                message = f"{quote(example.text)}, a text made from the vocabulary, gets other ids."
                found[blamed] = Difference("pipeline", message, 1, 1, blamed, example)
    yield from found.values()


def _specials(pair: Pair) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(each.facts.specials.values() for each in pair.both)))


def _in_words(pair: Pair, stage: str, changes: Changes) -> str:
    """Without the tokens that only one vocabulary has, which are a difference of their own."""
    if stage == "added tokens":
        sentences = [
            f"{quote(token, 30)} is {_as_added(old)} in A, and {_as_added(new)} in B."
            for token, (old, new) in changes.items()
            if all(token in each or token.replace(" ", "▁") in each for each in pair.vocabularies)
        ]
    else:
        sentences = [_setting(stage, name, *values) for name, values in changes.items()]
    more = len(sentences) - _MOST_NAMED
    return " ".join([*sentences[:_MOST_NAMED], *([f"So it is with {more:,} more."] if more > 0 else [])])


def _as_added(flags: set[str] | None) -> str:
    if flags is None:
        return "an ordinary token"
    return f"an added token ({', '.join(sorted(flags))})" if flags else "an added token"


def _setting(stage: str, name: str, old: Any, new: Any) -> str:
    if name == "steps":
        return _steps(stage, old, new)
    stage = "tokenizer's model" if stage == "model" else stage
    if name not in ("merges", "scores", "precompiled_charsmap"):
        return f"The {stage} has {name} {_value(old)} in A, and {_value(new)} in B."
    sizes = [len(each) if isinstance(each, Sized) else 0 for each in (old, new)]
    if sizes[0] != sizes[1]:
        return f"The {stage} has {sizes[0]:,} entries in its {name} in A, and {sizes[1]:,} in B."
    places = sum(one != other for one, other in zip(old, new, strict=True))
    return f"The {stage} differs in {places:,} of the {sizes[0]:,} entries of its {name}."


def _steps(stage: str, old: Sequence[dict[str, Any]], new: Sequence[dict[str, Any]]) -> str:
    kinds = [" then ".join(step["type"] for step in side) or "none" for side in (old, new)]
    if kinds[0] != kinds[1]:
        return f"The {stage} is {kinds[0]} in A, and {kinds[1]} in B."
    return " ".join(
        f"{one['type']} has {name} {_value(one[name])} in A, and {_value(other.get(name))} in B."
        for one, other in zip(old, new, strict=True)
        for name in one
        if one[name] != other.get(name)
    )


def _value(value: Any) -> str:
    if isinstance(value, dict):  # A pattern, under the name of its kind.
        (value,) = value.values()
    return quote(value, 200) if isinstance(value, str) else "unset" if value is None else json.dumps(value)
