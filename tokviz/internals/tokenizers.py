"""What `tokenizers` has no public call for."""

import json
from collections.abc import Sequence
from typing import Any


def filled_encoding(
    ids: Sequence[int],
    tokens: Sequence[str],
    offsets: Sequence[tuple[int, int]],
    words: Sequence[int | None],
    type_id: int,
) -> Any:
    """An `Encoding` of tokens that another library found. It can be filled only as pickle fills it."""
    from tokenizers import Encoding

    state = {
        "ids": ids,
        "type_ids": [type_id] * len(ids),
        "tokens": tokens,
        "words": words,
        "offsets": offsets,
        "special_tokens_mask": [0] * len(ids),
        "attention_mask": [1] * len(ids),
        "overflowing": [],
        "sequence_ranges": {},
    }
    encoding = Encoding()
    encoding.__setstate__(json.dumps(state).encode())
    return encoding
