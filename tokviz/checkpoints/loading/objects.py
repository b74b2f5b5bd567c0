"""Tokenizers that are already in memory."""

import copy
from typing import Any

from tokviz.checkpoints.formats.bridge import bridge
from tokviz.checkpoints.formats.tiktoken import read_live
from tokviz.checkpoints.loading.tokenizer import is_mistral_common
from tokviz.errors import TokvizError
from tokviz.recorder.models import class_names


def tokenizer_in(given: Any) -> Any:
    """A processor's tokenizer, and anything else as it is."""
    return getattr(given, "tokenizer", given) if "ProcessorMixin" in class_names(given) else given


def private_copy(given: Any) -> Any:
    """A transformers tokenizer that gives the same ids, and that can be changed without touching `given`."""
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

    if is_mistral_common(given):
        raise TokvizError("This class does not show its vocabulary: pass the path of its tekken.json as the tokenizer.")
    if isinstance(given, PreTrainedTokenizerBase):
        return copy.deepcopy(given)
    if isinstance(given, Tokenizer):
        return PreTrainedTokenizerFast(tokenizer_object=given, split_special_tokens=given.encode_special_tokens)
    from tiktoken import Encoding  # Last, so that a tokenizer of another kind does not import it.

    if isinstance(given, Encoding):
        return bridge(read_live(given))
    raise TokvizError(
        f"A {type(given).__name__} is not a transformers tokenizer: pass a checkpoint's name, what "
        "`AutoTokenizer.from_pretrained` returns, a `tokenizers.Tokenizer` or a `tiktoken.Encoding`."
    )


def padding_and_truncation(given: Any) -> dict[str, Any]:
    """The padding and truncation that a `tokenizers.Tokenizer` applies by itself, as keys of a case."""
    padding, truncation = getattr(given, "padding", None), getattr(given, "truncation", None)
    keys: dict[str, Any] = {}
    if isinstance(padding, dict):
        keys |= {"padding": "max_length" if padding["length"] else "longest", "max_length": padding["length"]}
        keys |= {"pad_to_multiple_of": padding["pad_to_multiple_of"]}
    if isinstance(truncation, dict):
        if keys.get("max_length") not in (None, truncation["max_length"]):
            raise TokvizError(
                "This tokenizer pads to one length and cuts at another, which one call cannot do: "
                "call no_padding() or no_truncation() on it."
            )
        keys |= {"truncation": truncation["strategy"], "max_length": truncation["max_length"]}
    return keys
