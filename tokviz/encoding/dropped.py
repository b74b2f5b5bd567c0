"""Characters that a tokenizer discards, and the offsets that go astray after them."""

from collections.abc import Iterable, Sequence
from functools import cache

import regex

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding.batch import Source

PLAIN_SPACE = frozenset(" \n\t\r")
_GAPS = regex.compile(r"[\p{White_Space}▁]+")
_GRAPHEME = regex.compile(r"\X")
_ASCII = bytes(range(128))
_REMEMBERED = 50_000


@per_checkpoint
def _vanishes(_: Checkpoint) -> dict[str, bool]:
    return {}


def vanishing_characters(texts: Iterable[str], checkpoint: Checkpoint) -> frozenset[str]:
    """Those of the texts' characters that give no token when each is tokenized alone."""
    characters = _distinct_characters("".join(texts))
    known = _vanishes(checkpoint)
    if new := list(characters - known.keys()):
        ids = checkpoint.plain_ids(new)
        piece = pieces(checkpoint, (id for row in ids for id in row))
        # SentencePiece can leave a lone "▁" where a character was erased.
        answers = {
            character: not row or (character not in " ▁" and all(piece[id].text == " " for id in row))
            for character, row in zip(new, ids, strict=True)
        }
        if len(known) + len(answers) > _REMEMBERED:
            known = dict(known)
        known.update(answers)
    return frozenset(character for character in characters if known[character])


def _distinct_characters(text: str) -> set[str]:
    """Several times quicker than `set(text)`, where most of a long text is ASCII."""
    beyond = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    return {*beyond, *filter(text.__contains__, _ASCII.decode())}


def becomes_space(character: str, checkpoint: Checkpoint) -> bool:
    """Whether a character that gives no token of its own still parts the words around it."""
    between, spaced, joined = checkpoint.plain_ids([f"the{gap}n" for gap in (character, " ", "")])
    return between == spaced != joined


def with_losses(sources: Sequence[Source], checkpoint: Checkpoint) -> tuple[Source, ...]:
    """The sources, each with its vanishing characters and with the tokens whose offsets went astray after those."""
    vanishing = vanishing_characters((source.text for source in sources), checkpoint) - set(" \t\r")

    def checked(source: Source) -> Source:
        lost = frozenset(filter(source.text.__contains__, vanishing))
        # The library loses count only where it erases a character, so other texts need no check.
        misaligned = _misaligned(source, lost, checkpoint) if source.spans and lost - PLAIN_SPACE else ()
        return source.changed(vanishing=lost, misaligned=misaligned) if lost else source

    return tuple(map(checked, sources) if vanishing else sources)


@per_checkpoint
def _aligned(_: Checkpoint) -> set[tuple[str, int]]:
    """Characters, each with an id whose text was found among them."""
    return set()


def _misaligned(source: Source, vanishing: frozenset[str], checkpoint: Checkpoint) -> tuple[int, ...]:
    """The tokens whose text is not among the normalized characters of their span."""
    text, facts, aligned = source.text, checkpoint.facts, _aligned(checkpoint)
    unseen = [
        (token, id, start, end)
        for token, (id, (start, end)) in enumerate(zip(source.ids, source.spans or (), strict=True))
        if (text[start:end], id) not in aligned and id not in facts.specials and id not in facts.added
    ]
    if not unseen:
        return ()
    if len(aligned) > _REMEMBERED:
        aligned.clear()
    piece, wrong = pieces(checkpoint, (id for _, id, _, _ in unseen)), []
    normalized = cache(lambda characters: _GAPS.sub("", checkpoint.normalize(characters)))
    for token, id, start, end in unseen:
        wanted = "" if piece[id].is_bytes else _GAPS.sub("", piece[id].text)
        if wanted in normalized(text[start:end]):
            aligned.add((text[start:end], id))
            continue
        # A composed character keeps only the span of its first part.
        grapheme = _GRAPHEME.match(text, max(end - 1, start))
        covered = normalized(text[start : grapheme.end() if grapheme else end])
        if wanted not in covered and wanted not in "".join(each for each in covered if each not in vanishing):
            wrong.append(token)
    return tuple(wrong)
