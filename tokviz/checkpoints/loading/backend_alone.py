"""A backend that answers a plain call as its transformers class would, and loads that class for any other."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from tokviz.checkpoints.facts.tokenizer import TokenizerFacts

_CALLING = {
    "__call__", "_call_one", "_encode_plus", "_batch_encode_plus", "batch_encode_plus", "_convert_encoding",
    "_switch_to_input_mode", "decode", "_decode", "convert_ids_to_tokens",
}  # fmt: skip
# Each field of a call's result: its name in an `Encoding`, and the argument that asks for it.
_FIELDS = {
    "token_type_ids": ("type_ids", "return_token_type_ids"),
    "attention_mask": ("attention_mask", "return_attention_mask"),
    "special_tokens_mask": ("special_tokens_mask", "return_special_tokens_mask"),
    "offset_mapping": ("offsets", "return_offsets_mapping"),
}
_PLAIN = {"add_special_tokens", "split_special_tokens", "verbose", *(argument for _, argument in _FIELDS.values())}


def is_plain_class(kind: type) -> bool:
    """Whether it leaves calling and decoding to the library's generic class."""
    from transformers import PreTrainedTokenizerFast

    own = [each for each in kind.__mro__ if each not in PreTrainedTokenizerFast.__mro__]
    return issubclass(kind, PreTrainedTokenizerFast) and not any(_CALLING & vars(each).keys() for each in own)


class _Output(dict[str, Any]):
    encodings: list[Any]

    def sequence_ids(self, row: int) -> Any:
        return self.encodings[row].sequence_ids

    def word_ids(self, row: int) -> Any:
        return self.encodings[row].word_ids


class BackendAlone:
    is_fast = True

    def __init__(self, backend: Any, facts: TokenizerFacts, load: Callable[[], Any]) -> None:
        self.backend_tokenizer, self._load = backend, load
        self.truncation_side, self.split_special_tokens = facts.truncation_side, facts.splits_specials
        self._defaults = {"return_token_type_ids": facts.returns_types, "return_attention_mask": facts.returns_mask}

    @cached_property
    def _whole(self) -> Any:
        return self._load()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    def __deepcopy__(self, memo: object) -> Any:
        return self._load()

    def __call__(self, text: Any = None, **arguments: Any) -> Any:
        given = {key: value for key, value in arguments.items() if value is not None}
        if not (isinstance(text, list) and text and given.keys() <= _PLAIN):
            self._whole.truncation_side = self.truncation_side
            return self._whole(text, **arguments)
        backend, asked = self.backend_tokenizer, self._defaults | given
        backend.encode_special_tokens = asked.get("split_special_tokens", self.split_special_tokens)
        encodings = backend.encode_batch(text, add_special_tokens=asked.get("add_special_tokens", True))
        output = _Output(input_ids=[each.ids for each in encodings])
        output.encodings = encodings
        for field, (name, argument) in _FIELDS.items():
            if asked.get(argument):
                output[field] = [getattr(each, name) for each in encodings]
        return output

    def convert_ids_to_tokens(self, ids: int | list[int]) -> Any:
        token = self.backend_tokenizer.id_to_token
        return token(ids) if isinstance(ids, int) else list(map(token, ids))

    def decode(self, ids: list[int], **options: bool) -> str:
        if options != {"clean_up_tokenization_spaces": False}:
            return str(self._whole.decode(ids, **options))
        return str(self.backend_tokenizer.decode(ids, skip_special_tokens=False))
