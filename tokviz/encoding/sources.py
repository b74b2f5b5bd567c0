"""The strings that a case hands to the tokenizer, each with its plain tokens."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from tokviz.case import Case, Span, limits
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Source
from tokviz.encoding.chats.rendering import render_chats
from tokviz.encoding.plan import call_arguments
from tokviz.errors import TokvizError, first_line

_SLICE = 20_000


def read_sources(case: Case, checkpoint: Checkpoint, is_target: bool = False) -> tuple[Source, ...]:
    return tokenized(read_strings(case, checkpoint, is_target), case, checkpoint, is_target)


def read_strings(case: Case, checkpoint: Checkpoint, is_target: bool) -> list[Source]:
    """The sources, as yet without their tokens."""
    sources = list(_strings(case, checkpoint))
    if is_target:
        sources = [source.changed(label=f"target {source.sample + 1}") for source in sources]
    if appends_eos(case, checkpoint):
        sources = [_with_eos(source, case, checkpoint) for source in sources]
    return sources


def tokenized(sources: list[Source], case: Case, checkpoint: Checkpoint, is_target: bool) -> tuple[Source, ...]:
    arguments = call_arguments(case)
    settings = {key: arguments[key] for key in ("split_special_tokens", "is_split_into_words") if key in arguments}
    _check_token_count([source.text for source in sources], checkpoint)
    try:
        with checkpoint.borrow(size=sum(len(source.text) for source in sources)) as tokenizer:
            plain = tokenizer(
                **{"text_target" if is_target else "text": [source.given for source in sources]},
                add_special_tokens=False,
                return_offsets_mapping=checkpoint.facts.has_offsets,
                return_attention_mask=False,
                return_token_type_ids=False,
                verbose=False,
                **settings,
            )
    except TokvizError:
        raise
    except Exception as error:  # The Rust backend raises a bare Exception, as for a vocabulary without its UNK.
        if case.words and checkpoint.facts.byte_level and not case.add_prefix_space:  # As transformers 4 demands.
            raise TokvizError(
                "This tokenizer takes words only with a space before each: set add_prefix_space."
            ) from error
        raise TokvizError(f"The tokenizer refuses this input ({first_line(error)}): change it.") from error
    sources = [_with_tokens(source, plain, number) for number, source in enumerate(sources)]
    if case.completions:
        prompts = checkpoint.plain_ids(list(case.texts or ()), **settings)
        sources = [source.changed(prompt_ids=ids) for source, ids in zip(sources, prompts, strict=True)]
    return tuple(sources)


def appends_eos(case: Case, checkpoint: Checkpoint) -> bool:
    """Whether `append_eos` has work to do: it has none where the post-processor ends each row in EOS."""
    if not case.append_eos:
        return False
    if checkpoint.facts.eos is None:
        raise TokvizError(f"{checkpoint.origin.name} has no EOS token to append: unset append_eos.", append_eos=None)
    return not (checkpoint.facts.adds_eos and call_arguments(case).get("add_special_tokens", True))


def _strings(case: Case, checkpoint: Checkpoint) -> Iterator[Source]:
    for sample, words in enumerate(case.words or ()):
        yield Source(sample, 0, f"text {sample + 1}", " ".join(words), words=words)
    for sample, chat in enumerate(render_chats(case, checkpoint) if case.chats else ()):
        answers = chat.weighted_answers((case.chats or ())[sample])
        yield Source(sample, 0, f"chat {sample + 1}", chat.text, answers=answers, chat=chat)
    for sample, text in enumerate(case.texts or ()):
        if case.pairs:
            yield Source(sample, 0, f"text {sample + 1}a", text)
            answers = tuple(span for span in (case.answer_spans or ())[sample : sample + 1] if span[0] < span[1])
            yield Source(sample, 1, f"text {sample + 1}b", case.pairs[sample], answers=answers)
        elif case.completions:
            joined = text + case.completions[sample]
            yield Source(sample, 0, f"text {sample + 1}", joined, answers=((len(text), len(joined)),))
        else:
            yield Source(sample, 0, f"text {sample + 1}", text)


def _with_eos(source: Source, case: Case, checkpoint: Checkpoint) -> Source:
    assert checkpoint.facts.eos
    eos = checkpoint.facts.eos.token
    # A template often puts a line break after the EOS that closes a turn.
    ending = source.text.rstrip() if source.chat else source.text
    if ending.endswith(eos) or (case.pairs and source.sequence == 0):
        return source
    if source.words is not None:
        words = (*source.words, eos)
        return source.changed(text=" ".join(words), words=words, appended=len(eos))
    text = source.text + eos
    answers = (*source.answers, (len(source.text), len(text))) if source.answers and not case.pairs else source.answers
    return source.changed(text=text, appended=len(eos), answers=answers)


def _with_tokens(source: Source, plain: Any, number: int) -> Source:
    if "offset_mapping" not in plain:
        return source.changed(ids=plain["input_ids"][number])
    spans = plain["offset_mapping"][number]
    if source.words is None:
        return source.changed(ids=plain["input_ids"][number], spans=spans)
    word_ids = plain.word_ids(number)
    spans = _in_joined_words(spans, word_ids, source.words)
    return source.changed(ids=plain["input_ids"][number], spans=spans, word_ids=word_ids)


def _in_joined_words(spans: list[Span], word_ids: list[int], words: Sequence[str]) -> list[Span]:
    """The library's offsets count from the start of each word. The views draw the words with spaces between."""
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    return [(starts[word] + start, starts[word] + end) for (start, end), word in zip(spans, word_ids, strict=True)]


def most_tokens(text: str) -> int:
    """A token for each byte of the text at its longest, and one for a space before it."""
    return len(unicodedata.normalize("NFKD", text).encode()) + 1


def _check_token_count(texts: list[str], checkpoint: Checkpoint) -> None:
    """One character can become dozens of tokens, so texts that might hold too many are counted in slices."""
    if sum(map(most_tokens, texts)) <= limits.CELLS:
        return
    total = 0
    for text in texts:
        for start in range(0, len(text), _SLICE):
            # A slice that begins inside a word counts a few tokens too many.
            total += len(checkpoint.plain_ids([text[start : start + _SLICE]])[0]) - 8
            if total > limits.CELLS:
                raise TokvizError(f"These texts have more tokens than the limit of {limits.CELLS:,}: shorten them.")
