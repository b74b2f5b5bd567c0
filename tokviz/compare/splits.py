"""Several checkpoints' splits of one text, aligned on its characters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Source
from tokviz.encoding.dropped import vanishing_characters
from tokviz.encoding.sources import read_sources
from tokviz.errors import TokvizError


@dataclass(frozen=True)
class Group:
    """Tokens that cover some characters together: mostly one, but several where they share a character."""

    start: int
    end: int
    first: int
    stop: int


@dataclass(frozen=True)
class Counts:
    tokens: int
    characters: int
    unknown: int
    # Characters, other than whitespace, that became UNK or reached no token.
    lost: int
    round_trips: bool


def plain_texts(case: Case) -> list[str]:
    """The user's own strings, in any input mode but pasted ids."""
    if case.batch is not None:
        raise TokvizError("Pasted ids belong to one tokenizer: switch to Texts to compare.")
    if case.chats:
        contents = (message.get("content") for chat in case.chats for message in chat)
        parts = (part for each in contents for part in (each if isinstance(each, list) else [each]))
        texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
        return [text for text in texts if isinstance(text, str)]
    if case.completions:
        return [text + completion for text, completion in zip(case.texts or (), case.completions, strict=True)]
    return [*(case.texts or ()), *(case.pairs or case.targets or ()), *(" ".join(words) for words in case.words or ())]


def split(checkpoint: Checkpoint, texts: Sequence[str]) -> tuple[Source, ...]:
    return read_sources(Case(checkpoint=checkpoint.origin.name, texts=tuple(texts) or ("",)), checkpoint)


def count_tokens(checkpoint: Checkpoint, sources: Sequence[Source]) -> Counts:
    vanishing = vanishing_non_spaces([source.text for source in sources], checkpoint)
    unknown = [source.unknown(checkpoint.facts) for source in sources]
    dropped = sum(source.text.count(each) for source in sources for each in vanishing)
    return Counts(
        tokens=sum(len(source.ids) for source in sources),
        characters=sum(len(source.text) for source in sources),
        unknown=sum(map(len, unknown)),
        lost=dropped + sum(covered(source, tokens, vanishing) for source, tokens in zip(sources, unknown, strict=True)),
        round_trips=all(checkpoint.decode(source.ids) == source.text for source in sources),
    )


def vanishing_non_spaces(texts: Sequence[str], checkpoint: Checkpoint) -> set[str]:
    return {each for each in vanishing_characters(texts, checkpoint) if not each.isspace()}


def covered(source: Source, tokens: list[int], left_out: Collection[str] = ()) -> int:
    """How many characters the tokens stand for, apart from whitespace. Without offsets, each counts as one."""
    if source.spans is None:
        return len(tokens)
    places = {at for token in tokens for at in range(*source.spans[token]) if at < len(source.text)}
    return sum(not (source.text[at].isspace() or source.text[at] in left_out) for at in places)


def groups(source: Source, upto: int) -> list[Group]:
    """Each group takes in the whitespace before it, since tokenizers differ in whether a span does."""
    found: list[Group] = []
    for token, (start, end) in enumerate(source.spans or ()):
        if end > upto:
            break
        last = found[-1] if found else None
        if last and (start < last.end or end <= last.end):
            found[-1] = Group(last.start, max(end, last.end), last.first, token + 1)
        else:
            found.append(Group(last.end if last else 0, max(end, 1), token, token + 1))
    return found


def segments(splits: Sequence[Sequence[Group]], length: int) -> list[tuple[int, int]]:
    """The stretches of a text between the boundaries that every split has."""
    ends = [{group.end for group in each} for each in splits if each]
    common = set.intersection(*ends) if ends else set()
    return list(pairwise(sorted({0, *common, length})))
