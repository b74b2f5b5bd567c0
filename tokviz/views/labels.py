"""Tags beside their words, and answers beside their positions."""

from dataclasses import dataclass
from itertools import groupby

from tokviz.encoding import Batch, Source
from tokviz.encoding.labels import tag_ids
from tokviz.wording import count, listing, quote

_MOST_WORDS = 1_500
_MOST_INPUTS = 64
_MOST_WINDOWS = 200


@dataclass(frozen=True)
class Tagged:
    word: str
    tag: str
    # The word's tokens in its source.
    first: int
    stop: int
    # Why its tag is in no row, if it is in none.
    lost: str | None


@dataclass(frozen=True)
class Answer:
    label: str
    source: int
    says: str
    # Where it starts or ends inside a token.
    note: str
    # Each row's number from 1, and its start_position and end_position if it holds the whole answer.
    windows: list[tuple[int, tuple[int, int] | None]]


def tagged_words(batch: Batch) -> list[list[Tagged]]:
    """For the first inputs, up to a budget of words."""
    texts: list[list[Tagged]] = []
    for number, tags in enumerate((batch.case.tags or ())[:_MOST_INPUTS]):
        source, cut = batch.sources[number], batch.cut(number)
        word_ids = source.word_ids or []
        places = {word: list(tokens) for word, tokens in groupby(range(len(word_ids)), word_ids.__getitem__)}
        words = []
        for word, tag in enumerate(tags[: _MOST_WORDS - sum(map(len, texts))]):
            first, stop = (places[word][0], places[word][-1] + 1) if word in places else (0, 0)
            is_cut = any(start <= first and stop <= end for start, end in cut)
            lost = "no token" if first == stop else "cut" if is_cut else None
            words.append(Tagged((source.words or ())[word], str(tag), first, stop, lost))
        texts.append(words)
    return texts


def tags_line(batch: Batch, shown: list[list[Tagged]]) -> str:
    ids = tag_ids(batch.case, batch.checkpoint)
    parts = ["a tag goes on its word's first token"]
    if ids:
        known = batch.checkpoint.model.label_ids if batch.checkpoint.model else {}
        whose = "numbered here" if ids.items().isdisjoint(known.items()) else "partly as the config numbers them"
        numbers = listing((f"{name} = {id}" for name, id in ids.items()), 10)
        parts.append(f"{numbers}, {'as the config numbers them' if ids.items() <= known.items() else whose}")
    if (drawn := sum(map(len, shown))) < sum(map(len, batch.case.tags or ())):
        parts.append(f"only the first {drawn:,} words are drawn")
    return " · ".join(parts)


def answers(batch: Batch) -> list[Answer]:
    found = []
    for sample in range(min(len(batch.case.answer_spans or ()), _MOST_INPUTS)):
        source = batch.sources[2 * sample + 1]
        windows = [
            (number, (row.answer[0], row.answer[-1]) if row.answer else None)
            for number, row in enumerate(batch.rows, 1)
            if row.sample == sample
        ]
        if len(windows) > _MOST_WINDOWS:
            windows = [window for window in windows if window[1]][:_MOST_WINDOWS]
        says = "no answer"
        for (start, end), tokens in zip(source.answers, source.answer_tokens, strict=True):
            says = f"{quote(source.text[start:end])}, characters {start}–{end}, {count(len(tokens), 'token')}"
        found.append(Answer(f"pair {sample + 1}", 2 * sample + 1, says, _inside_note(source), windows))
    return found


def _inside_note(source: Source) -> str:
    if not source.answers or not (tokens := source.answer_tokens[0]) or not source.spans:
        return ""
    start, end = source.answers[0]
    # A byte-level token's span may hold the space before its word, which nobody would select.
    overhangs = {
        "starts": source.text[source.spans[tokens[0]][0] : start],
        "ends": source.text[end : source.spans[tokens[-1]][1]],
    }
    inside = [edge for edge, more in overhangs.items() if more.strip()]
    covered = quote(source.excerpt(tokens.start, tokens.stop).strip())
    return f"It {' and '.join(inside)} inside a token, so the model is taught {covered}." if inside else ""
