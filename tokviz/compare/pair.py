"""Two checkpoints, and the settings in which their pipelines differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.facts.pipeline import model_state, stages, steps
from tokviz.checkpoints.vocabulary import tokens_by_id

# The stages that decide a text's ids, in the order in which they run.
STAGES = ("added tokens", "normalizer", "pre-tokenizer", "model")
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized")
_SHOWN_TOKENS = 12
# By name, the value in A and that in B.
Changes = Mapping[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Example:
    """What each side makes of a text, from just before the place where they part."""

    text: str
    a: list[str]
    b: list[str]
    a_ids: list[int]
    b_ids: list[int]


@dataclass(frozen=True)
class Difference:
    kind: str
    message: str
    count: int
    of: int
    stage: str | None = None
    example: Example | None = None


@dataclass(frozen=True)
class Pair:
    a: Checkpoint
    b: Checkpoint

    @property
    def both(self) -> tuple[Checkpoint, Checkpoint]:
        return self.a, self.b

    @property
    def shows_stages(self) -> bool:
        """Whether one library runs both, and all that decides their ids can be read."""
        return self.a.facts.library == self.b.facts.library and all(each.facts.is_fast for each in self.both)

    @property
    def is_one_format(self) -> bool:
        """Whether what one states, the other could state too. A bare `tokenizers.Tokenizer` has no config."""
        return len({(each.facts.library, each.origin.is_bare, is_ranks(each)) for each in self.both}) == 1

    @cached_property
    def vocabularies(self) -> list[dict[str, int]]:
        return [_vocabulary(each) for each in self.both]

    @cached_property
    def changes(self) -> dict[str, Changes]:
        """By stage. It is empty where the stages cannot be read."""
        if not self.shows_stages:
            return {}
        old, new = map(_settings, self.both)
        if not any(side.get("normalizer", {}).get("steps") for side in (old, new)):
            for flags in (*old["added tokens"].values(), *new["added tokens"].values()):
                flags.discard("normalized")
        return {stage: found for stage in STAGES if (found := changed(old.get(stage, {}), new.get(stage, {})))}

    @cached_property
    def splitting_stages(self) -> set[str]:
        """Those that can make a text without added tokens differ. The vocabulary is part of the model."""
        old, new = (
            {token for token, id in vocabulary.items() if id not in each.facts.added}
            for each, vocabulary in zip(self.both, self.vocabularies, strict=True)
        )
        has_other_tokens = (old ^ new) - self.changes.get("added tokens", {}).keys()
        return (self.changes.keys() - {"added tokens"}) | ({"model"} if has_other_tokens else set())

    def ids(self, text: str) -> list[list[int]]:
        return [each.plain_ids([text])[0] for each in self.both]

    def example(self, text: str, ids: Sequence[list[int]] = (), whole: bool = False) -> Example:
        ids = ids or self.ids(text)
        start = 0 if whole else max(len(commonprefix(list(ids))) - 2, 0)  # noqa: RUF071
        old, new = (row[start : start + _SHOWN_TOKENS] for row in ids)
        return Example(text, self.a.tokens(old), self.b.tokens(new), old, new)


def is_ranks(checkpoint: Checkpoint) -> bool:
    """A file of ranks leaves its pattern and its special tokens to code."""
    return bool(checkpoint.facts.engine and checkpoint.facts.engine.pattern)


def changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> Changes:
    return {name: (old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)}


def _vocabulary(checkpoint: Checkpoint) -> dict[str, int]:
    """An added token of spaces has ▁ for them in one file and not in another, and matches the same text."""
    spaces = checkpoint.facts.added if not checkpoint.facts.byte_level else ()
    tokens = sorted(tokens_by_id(checkpoint).items())
    return {token.replace(" ", "▁") if id in spaces else token: id for id, token in tokens}


def _settings(checkpoint: Checkpoint) -> dict[str, Mapping[str, Any]]:
    """By stage and by name, in one spelling, since files differ where nothing does."""
    facts = checkpoint.facts
    with checkpoint.borrow_backend() as backend:
        added = {
            token.content: {flag for flag in _FLAGS if getattr(token, flag)}
            | ({"special"} if token.special or id in facts.specials else set())
            | ({"split_special_tokens"} if token.special and facts.splits_specials else set())
            for id, token in backend.get_added_tokens_decoder().items()
        }
        if facts.engine:
            return {"added tokens": added, **facts.engine.settings}
        states, model = stages(backend), model_state(backend)
    vocabulary = model.pop("vocab")
    if isinstance(vocabulary, list):  # Saving and loading can change a score's last digit.
        model["scores"] = [f"{score:.6e}" for _, score in vocabulary]
    model["merges"] = [tuple(each) for each in model.get("merges", ())]
    model["fuse_unk"] = model.get("unk_token") and model.get("fuse_unk")
    return {
        "added tokens": added,
        **{stage: {"steps": list(map(_step, steps(states[stage])))} for stage in ("normalizer", "pre-tokenizer")},
        "model": {name: value for name, value in model.items() if value or name == "unk_id"},
    }


def _step(state: dict[str, Any]) -> dict[str, Any]:
    if state["type"] == "BertNormalizer" and state["strip_accents"] is None:
        return state | {"strip_accents": state["lowercase"]}
    # A pre-tokenizer takes this setting, and only a post-processor uses it.
    return {name: value for name, value in state.items() if name != "trim_offsets"}
