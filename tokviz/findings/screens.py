"""How a rule says which plain texts of a data set it can fire on, so that the others cost it nothing."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.dropped import vanishing_characters


@dataclass(frozen=True)
class PlainTexts:
    """Texts, or the two sides of pairs in turn, that are neither cut nor padded and get their special tokens."""

    # It has the settings, and none of the texts.
    case: Case
    checkpoint: Checkpoint
    texts: list[str]
    # Without the special tokens.
    ids: list[list[int]]

    @cached_property
    def distinct_ids(self) -> frozenset[int]:
        return frozenset(chain.from_iterable(self.ids))

    @cached_property
    def vanishing(self) -> frozenset[str]:
        return vanishing_characters(self.texts, self.checkpoint)

    def all_if(self, condition: object) -> Iterable[int]:
        return range(len(self.texts)) if condition else ()

    def holding(self, ids: Iterable[int]) -> Iterable[int]:
        present = self.distinct_ids.intersection(ids)
        return [number for number, row in enumerate(self.ids) if not present.isdisjoint(row)] if present else ()

    def containing(self, characters: Collection[str]) -> Iterable[int]:
        return {number for each in characters for number, text in enumerate(self.texts) if each in text}


# Gives the numbers of the texts. It may pick too many, but never too few.
Screen = Callable[[PlainTexts], Iterable[int]]


def no_plain_text(_: PlainTexts) -> Iterable[int]:
    """For a rule that needs a cut, padding or a setting which such texts do not have."""
    return ()


def all_in_training(texts: PlainTexts) -> Iterable[int]:
    """For a rule about labels or turns, which plain texts have only then."""
    return texts.all_if(texts.case.task == "train")
