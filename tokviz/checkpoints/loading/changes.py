"""A PAD fix and added tokens, made on a copy so that nobody else's tokenizer changes."""

from typing import Any

from tokviz.checkpoints.checkpoint import Checkpoint
from tokviz.checkpoints.facts.tokenizer import find_token, read_facts
from tokviz.checkpoints.reference import Changes
from tokviz.errors import TokvizError
from tokviz.wording import quote

DEFAULT_PAD = "[PAD]"


def with_changes(base: Checkpoint, changes: Changes) -> Checkpoint:
    from tokenizers import AddedToken

    tokenizer = base.copy_tokenizer()
    _fix_pad(tokenizer, base, changes)
    tokenizer.add_tokens(
        [
            token if isinstance(token, str) else AddedToken(**token.model_dump(exclude_none=True))
            for token in changes.added_tokens
        ]
    )
    loaded = base.origin, read_facts(tokenizer), base.model, base.model_origin, tokenizer
    return Checkpoint(*loaded, base, base.is_shared, base.processor, base.processor_fault)


def _fix_pad(tokenizer: Any, base: Checkpoint, changes: Changes) -> None:
    name = base.origin.name
    if changes.pad_fix == "eos-as-pad":
        if base.facts.eos is None:
            raise TokvizError(f'{name} has no EOS token to use as PAD: unset pad_fix, or use "add-pad".')
        tokenizer.pad_token = tokenizer.eos_token
    elif changes.pad_fix == "add-pad":
        tokenizer.add_special_tokens({"pad_token": changes.pad_token or DEFAULT_PAD})
    elif changes.pad_fix == "register-pad":
        reserved = base.facts.reserved_pad
        token = changes.pad_token or (reserved.token if reserved else DEFAULT_PAD)
        # The library accepts any string here, and then pads with the UNK id.
        if find_token(tokenizer, token) is None:
            raise TokvizError(f'{quote(token)} is not in the vocabulary of {name}: use "add-pad" to add it.')
        tokenizer.pad_token = token
