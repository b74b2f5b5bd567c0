"""A text as words, each with the library's tokens and, where a replay ends in those very tokens, its steps."""

from bisect import bisect_left, bisect_right
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from tokviz.case import limits
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.facts.pipeline import model_state
from tokviz.errors import TokvizError, first_line
from tokviz.explain.bpe import Bpe
from tokviz.explain.pre_tokens import Split, pre_tokenize
from tokviz.explain.replay import Replay, whole
from tokviz.explain.unigram import Unigram
from tokviz.explain.wordpiece import WordPiece
from tokviz.wording import quote

Algorithm = Bpe | WordPiece | Unigram
_ALGORITHMS: dict[str, type[Algorithm]] = {"BPE": Bpe, "WordPiece": WordPiece, "Unigram": Unigram}


@dataclass(frozen=True)
class Word:
    span: tuple[int, int]
    original: str
    # None where the word alone is normalized otherwise than inside its text.
    normalized: str | None
    # As the model gets it from the pre-tokenizer.
    piece: str
    is_added_token: bool
    # Which of the text's tokens are this word's.
    place: range
    ids: list[int]
    tokens: list[str]
    # The replay, or why there is none.
    replay: Replay | str

    def to_dict(self) -> dict[str, Any]:
        replay = None if isinstance(self.replay, str) else self.replay
        return {
            "span": list(self.span),
            "original": self.original,
            "normalized": self.normalized,
            "piece": self.piece,
            "units": replay.units if replay else [],
            "steps": [step.to_dict() for step in replay.steps] if replay else [],
            "paths": [asdict(path) for path in replay.paths] if replay else [],
            "unavailable": None if replay else self.replay,
            "tokens": self.tokens,
            "ids": self.ids,
        }


@dataclass(frozen=True)
class Explanation:
    text: str
    checkpoint: Checkpoint
    normalized: str
    splits: list[Split]
    ids: list[int]
    word_ids: list[int]

    def word(self, number: int) -> Word:
        split = self.splits[number]
        place = range(bisect_left(self.word_ids, number), bisect_right(self.word_ids, number))
        ids, original = self.ids[place.start : place.stop], self.text[slice(*split.span)]
        tokens = self.checkpoint.tokens(ids)
        normalized = split.text if split.is_added_token else self.checkpoint.normalize(original)
        return Word(
            span=split.span,
            original=original,
            normalized=normalized if normalized in self.normalized else None,
            piece=split.text,
            is_added_token=split.is_added_token,
            place=place,
            ids=ids,
            tokens=tokens,
            replay=_checked_replay(split, tokens, self.checkpoint),
        )

    @cached_property
    def words(self) -> list[Word]:
        if len(self.text) > limits.EXPLAINED_CHARACTERS:
            raise TokvizError(
                f"The text has {len(self.text):,} characters, over the limit of {limits.EXPLAINED_CHARACTERS:,} "
                "for an explanation: give the part that puzzles you."
            )
        return [self.word(number) for number in range(len(self.splits))]

    def to_dict(self) -> dict[str, Any]:
        return {"normalized": self.normalized, "words": [word.to_dict() for word in self.words]}


def explain(text: str, checkpoint: Checkpoint, split_special_tokens: bool | None = None) -> Explanation:
    try:
        if not checkpoint.facts.has_stages:
            splitting = {} if split_special_tokens is None else {"split_special_tokens": split_special_tokens}
            (ids,) = checkpoint.plain_ids([text], **splitting)
            return Explanation(text, checkpoint, text, [Split(text, (0, len(text)), False)], ids, [0] * len(ids))
        normalized, splits, encoding = pre_tokenize(text, checkpoint, split_special_tokens)
    except Exception as error:  # The Rust backend raises a bare Exception, as for a vocabulary without its UNK.
        raise TokvizError(f"The tokenizer refuses this input ({first_line(error)}): change it.") from error
    return Explanation(text, checkpoint, normalized, splits, encoding.ids, encoding.word_ids)


def _checked_replay(split: Split, tokens: list[str], checkpoint: Checkpoint) -> Replay | str:
    if split.is_added_token:
        reason = f"{quote(tokens[0])} is an added token. Those are matched first, and the model never splits them."
        return whole(split.text, tokens[0], reason)
    algorithm = _algorithm(checkpoint.unchanged)
    if isinstance(algorithm, str):
        return f"Steps are not available: {algorithm}."
    gives_up = isinstance(algorithm, WordPiece) and len(split.text) > algorithm.longest_word
    if len(split.text) > limits.REPLAYED_CHARACTERS and not gives_up:
        return (
            f"Steps are not available: the word has {len(split.text):,} characters, "
            f"over the limit of {limits.REPLAYED_CHARACTERS:,}."
        )
    replay = algorithm.replay(split.text)
    return replay if replay.tokens == tokens else "Steps are not available: a replay ends in other tokens than these."


@per_checkpoint
def _algorithm(checkpoint: Checkpoint) -> Algorithm | str:
    """The model's algorithm, or why it cannot be replayed."""
    if not checkpoint.facts.has_stages:
        engine = checkpoint.facts.engine
        return f"{engine.library if engine else 'this tokenizer is Python code, which'} does not show its stages"
    with checkpoint.borrow_backend() as backend:
        model = model_state(backend)
    if model.get("dropout"):
        return "this BPE has dropout, which skips merges at random"
    if model["type"] in _ALGORITHMS:
        return _ALGORITHMS[model["type"]](model)
    return f"a {model['type']} model is not replayed"
