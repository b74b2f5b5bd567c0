"""The words that reach a tokenizer's model, recorded from the library's own pipeline."""

from dataclasses import dataclass
from typing import Any

from tokviz.checkpoints import Checkpoint, per_checkpoint


@dataclass(frozen=True)
class Split:
    text: str
    # Its characters in the original text.
    span: tuple[int, int]
    is_added_token: bool


class _Recorder:
    """A pre-tokenizer that changes nothing, and keeps what it is shown."""

    def __init__(self) -> None:
        self.splits: list[Split] = []

    def pre_tokenize(self, pieces: Any) -> None:
        splits = pieces.get_splits(offset_referential="original", offset_type="char")
        self.splits = [Split(text, span, tokens is not None) for text, span, tokens in splits]


class _RecordedPipeline:
    """A tokenizer's added tokens, normalizer and pre-tokenizer, with a recorder on each side of the last.

    The library has no call that stops before the model, and `pre_tokenize_str` knows nothing of added tokens.
    """

    def __init__(self, backend: Any) -> None:
        from tokenizers import Tokenizer, models, pre_tokenizers

        self.before, self.after = _Recorder(), _Recorder()
        custom = pre_tokenizers.PreTokenizer.custom
        self.pipeline = Tokenizer(models.WordLevel({"": 0}, unk_token=""))
        if backend.normalizer is not None:
            self.pipeline.normalizer = backend.normalizer
        recorded = [] if backend.pre_tokenizer is None else [backend.pre_tokenizer]
        self.pipeline.pre_tokenizer = pre_tokenizers.Sequence([custom(self.before), *recorded, custom(self.after)])
        self.pipeline.add_tokens(list(backend.get_added_tokens_decoder().values()))


@per_checkpoint
def _pipelines(_: Checkpoint) -> dict[int, _RecordedPipeline]:
    """One for each backend, whose lock guards it."""
    return {}


def pre_tokenize(text: str, checkpoint: Checkpoint, split_special_tokens: bool | None) -> tuple[str, list[Split], Any]:
    """The normalized text, its words, and the library's encoding of it, whose `word_ids` number those words."""
    with checkpoint.borrow_backend(len(text)) as backend:
        pipelines = _pipelines(checkpoint)
        recorded = pipelines[id(backend)] = pipelines.get(id(backend)) or _RecordedPipeline(backend)
        if split_special_tokens is not None:
            backend.encode_special_tokens = split_special_tokens
        recorded.pipeline.encode_special_tokens = backend.encode_special_tokens
        # The batch calls let other threads run meanwhile.
        recorded.pipeline.encode_batch_fast([text], add_special_tokens=False)
        (encoding,) = backend.encode_batch([text], add_special_tokens=False)
        before, after = recorded.before.splits, recorded.after.splits
        recorded.before.splits = recorded.after.splits = []
    return "".join(split.text for split in before), after, encoding
