"""Each row as turns, whether it came from messages or is bare ids."""

from bisect import bisect_left, bisect_right
from codecs import getincrementaldecoder
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, compress, count
from operator import attrgetter

from tokviz.checkpoints.pieces import Piece, pieces
from tokviz.encoding.batch import Batch, Row, Run, Source
from tokviz.encoding.chats.grammar import Grammar, Turn
from tokviz.encoding.chats.rendering import grammar_of


def with_turns(batch: Batch) -> Batch:
    """Typed texts are split only where they have labels or are prompts with markers: a grammar takes a process."""
    case, added = batch.case, batch.checkpoint.facts.added
    splits_all = case.chats or (batch.predicts_next and (batch.given or batch.rows[0].labels is not None))
    are_prompts = batch.predicts_next and case.task == "generate"
    wanted = [splits_all or (are_prompts and not added.isdisjoint(source.ids)) for source in batch.sources]
    grammar = grammar_of(case, batch.checkpoint) if any(wanted) else None
    if grammar is None:
        return batch
    piece = pieces(batch.checkpoint, chain(*(source.ids for source in batch.sources if not source.spans)))
    of_source = [
        _of_source(source, grammar, piece) if is_wanted and not batch.given else []
        for source, is_wanted in zip(batch.sources, wanted, strict=True)
    ]
    rows = (
        row.changed(turns=tuple(_of_ids(row, grammar, piece) if batch.given else _of_runs(row, of_source)))
        for row in batch.rows
    )
    return replace(batch, rows=tuple(rows), grammar=grammar)


def _of_ids(row: Row, grammar: Grammar, piece: dict[int, Piece]) -> Iterator[Turn]:
    for sample in row.samples:
        turns = _split_ids(row.input_ids[sample.start : sample.stop], grammar, piece)
        yield from _placed(turns, Run(0, 0, sample.start, len(sample)))


def _of_runs(row: Row, of_source: Sequence[list[Turn]]) -> Iterator[Turn]:
    for run in row.runs:
        yield from _placed(of_source[run.source], run)


def _of_source(source: Source, grammar: Grammar, piece: dict[int, Piece]) -> list[Turn]:
    if not source.spans:
        return _split_ids(source.ids, grammar, piece)
    turns = source.chat.split(source.text[len(source.chat.text) :]) if source.chat else grammar.split(source.text)
    ends = [end for _, end in source.spans]
    return _in_tokens(turns, source.text, ends if ends == sorted(ends) else list(accumulate(ends, max)))


def _split_ids(ids: list[int], grammar: Grammar, piece: dict[int, Piece]) -> list[Turn]:
    texts = piece_texts(ids, piece)
    text = "".join(texts)
    return _in_tokens(grammar.split(text), text, list(accumulate(map(len, texts))))


def piece_texts(ids: Sequence[int], piece: dict[int, Piece]) -> list[str]:
    """What each token adds to the text. A character of several tokens goes to the one that completes it."""
    in_order = list(map(piece.__getitem__, ids))
    texts, decoder, last = list(map(attrgetter("text"), in_order)), getincrementaldecoder("utf-8")("replace"), -1
    for at in compress(count(), map(attrgetter("is_bytes"), in_order)):
        if at > last + 1:
            decoder.reset()
        texts[at], last = decoder.decode(bytes.fromhex(texts[at])), at
    return texts


def _in_tokens(turns: list[Turn], text: str, ends: list[int]) -> list[Turn]:
    """`ends` has the character at which each token ends. A token across a boundary goes to what comes after it."""

    def start(character: int) -> int:
        earlier = bisect_left(ends, character)
        if character == 0 or earlier == len(ends):
            return earlier
        return earlier + (ends[earlier] == character)

    def stop(character: int) -> int:
        return min(bisect_left(ends, character) + 1, len(ends))

    def start_of_words(character: int) -> int:
        """Whitespace that has merged with the header's is the header's."""
        token = start(character)
        is_merged = 0 < token < len(ends) and ends[token - 1] < character and text[character : ends[token]].isspace()
        return token + is_merged

    def in_tokens(turn: Turn) -> Turn:
        ending = start(turn.content.stop)
        return Turn(
            role=turn.role,
            whole=range(start(turn.whole.start), len(ends) if turn is turns[-1] else start(turn.whole.stop)),
            content=range(min(start_of_words(turn.content.start), ending), ending),
            closer=range(ending, stop(turn.closer.stop) if turn.closer else ending),
            stop=stop(turn.stop) if turn.closer else ending,
            later_starts=tuple(at for each in turn.later_starts for at in (start(each), start_of_words(each))),
            opens_conversation=turn.opens_conversation,
        )

    return list(map(in_tokens, turns))


def _placed(turns: list[Turn], run: Run) -> Iterator[Turn]:
    """The turns as they stand in a row that holds a run of their tokens."""
    last, shift = run.first + run.length, run.at - run.first
    if not (run.first or run.at) and all(turn.whole.stop <= last for turn in turns[-1:]):
        yield from (turn for turn in turns if turn.whole)
        return

    def placed(tokens: range) -> range:
        start, stop = (min(max(edge, run.first), last) + shift for edge in (tokens.start, tokens.stop))
        return range(start, stop)

    for turn in turns[max(bisect_right(turns, run.first, key=lambda turn: turn.whole.start) - 1, 0) :]:
        if turn.whole.start >= last:
            break
        content = placed(turn.content)
        is_closed = turn.closer and turn.stop <= last
        if whole := placed(turn.whole):
            yield Turn(
                role=turn.role,
                whole=whole,
                content=content,
                closer=placed(turn.closer) if is_closed else range(content.stop, content.stop),
                stop=turn.stop + shift if is_closed else content.stop,
                later_starts=tuple(at + shift for at in turn.later_starts),
                opens_conversation=turn.opens_conversation,
            )
