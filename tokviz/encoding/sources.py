"""The strings that a case hands to the tokenizer, each with its plain tokens."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokviz import limits
from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Source
from tokviz.errors import TokvizError

_SLICE = 20_000


def read_sources(case: Case, checkpoint: Checkpoint) -> tuple[Source, ...]:
    sources = list(_strings(case))
    if appends_eos(case, checkpoint):
        sources = [_with_eos(source, case, checkpoint) for source in sources]
    texts = [source.text for source in sources]
    settings = {} if case.split_special_tokens is None else {"split_special_tokens": case.split_special_tokens}
    _check_token_count(texts, checkpoint, settings)
    offsets = checkpoint.facts.has_offsets
    with checkpoint.borrow() as tokenizer:
        plain = tokenizer(
            texts,
            add_special_tokens=False,
            return_offsets_mapping=offsets,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
            **settings,
        )
    return tuple(
        replace(source, ids=plain["input_ids"][number], spans=plain["offset_mapping"][number] if offsets else None)
        for number, source in enumerate(sources)
    )


def appends_eos(case: Case, checkpoint: Checkpoint) -> bool:
    """Whether `append_eos` has work to do: it has none where the post-processor ends each row in EOS."""
    if not case.append_eos:
        return False
    if checkpoint.facts.eos is None:
        raise TokvizError(f"{checkpoint.origin.name} has no EOS token to append: unset append_eos.")
    return not checkpoint.facts.adds_eos or case.add_special_tokens is False


def _strings(case: Case) -> Iterator[Source]:
    for sample, text in enumerate(case.texts or ()):
        if case.pairs:
            yield Source(sample, 0, f"text {sample + 1}a", text, [], None)
            yield Source(sample, 1, f"text {sample + 1}b", case.pairs[sample], [], None)
        else:
            yield Source(sample, 0, f"text {sample + 1}", text, [], None)


def _with_eos(source: Source, case: Case, checkpoint: Checkpoint) -> Source:
    assert checkpoint.facts.eos
    eos = checkpoint.facts.eos.token
    if source.text.endswith(eos) or (case.pairs and source.sequence == 0):
        return source
    return replace(source, text=source.text + eos, appended=len(eos))


def _check_token_count(texts: list[str], checkpoint: Checkpoint, settings: dict[str, Any]) -> None:
    """One character can become dozens of tokens, so texts that might hold too many are counted in slices."""
    if sum(len(unicodedata.normalize("NFKD", text).encode()) for text in texts) <= limits.CELLS:
        return
    total = 0
    for text in texts:
        for start in range(0, len(text), _SLICE):
            # A slice that begins inside a word counts a few tokens too many.
            total += len(checkpoint.plain_ids([text[start : start + _SLICE]], **settings)[0]) - 8
            if total > limits.CELLS:
                raise TokvizError(f"These texts have more tokens than the limit of {limits.CELLS:,}: shorten them.")
