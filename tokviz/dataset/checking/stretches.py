"""The ids of many texts, from the library's ids for each distinct stretch of them.

A pipeline starts anew at each special token, and most do at each space. So "Hi there<eos>" has the ids of "Hi",
" there" and "<eos>" in a row, and a set of chats holds the same stretches over and over.
"""

import re
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import PROBES, tokenizer_file
from tokviz.checkpoints.restarts import FOLLOWERS, KINDS, WORD_END, backend_restarts
from tokviz.dataset.checking.screening import fast_ids

# The ids of a text have a character for each, since Python joins and searches strings many times faster than lists.
_DRIFTS, _NEXT_TEXT = "\U0010fffe", "\U0010ffff"
MOST_IDS = ord(_DRIFTS)
_CUT, _BETWEEN_TEXTS = "\0", "\1"
# A run of whitespace stays whole, also where a character that the normalizer erases stands in it.
_INSIDE_A_GAP = re.compile(rf"{_CUT}(?<!{WORD_END}{_CUT})(?= )")
_MOST_CHARACTERS = 3_000_000
_CHECK_EVERY = 64
_IN_A_LINE = 64


class WrongCutsError(Exception):
    """A text has other ids whole than in stretches, so nothing that was counted from stretches holds."""


def as_string(ids: Iterable[int]) -> str:
    return "".join(map(chr, ids))


class Stretches:
    """Threads may share one. Without a template, whose markers it cuts at, every text is tokenized whole."""

    def __init__(self, checkpoint: Checkpoint, template: str | None) -> None:
        self._checkpoint = checkpoint
        file = tokenizer_file(checkpoint.unchanged)
        self._file = file if file and not file.is_alike else None
        self._forget()
        # The strings before which a text may be cut. There are none unless a space is among them.
        self.cuts: tuple[str, ...] = ()
        # A token that the template does not write, and its id.
        self._divider: tuple[str, str] | None = None
        if template is not None:
            self._find_cuts(template)

    def tokens(self, texts: list[str]) -> list[tuple[str, bool]]:
        """Each text's ids, and whether tokenizer.json gives others."""
        if not self.cuts:
            return _ids_and_drift(self._whole(texts))
        tokens = _ids_and_drift(self._joined(texts))
        # One at a time, since waking the library's threads takes longer than so few texts do.
        checked = [ids for text in texts[::_CHECK_EVERY] for ids in self._whole([text])]
        if tokens[::_CHECK_EVERY] != _ids_and_drift(checked):
            raise WrongCutsError
        return tokens

    def _as_loaded(self, texts: list[str]) -> list[str]:
        return list(map(as_string, fast_ids(self._checkpoint, texts)))

    def _as_filed(self, texts: list[str]) -> list[str]:
        assert self._file
        return [as_string(each.ids) for each in self._file.backend.encode_batch_fast(texts, add_special_tokens=False)]

    def _whole(self, texts: list[str]) -> list[str]:
        loaded = self._as_loaded(texts)
        filed = self._as_filed(texts) if self._file else loaded
        return [own + _DRIFTS * (own != other) for own, other in zip(loaded, filed, strict=True)]

    def _joined(self, texts: list[str]) -> list[str]:
        if not texts or any(_CUT in text or _BETWEEN_TEXTS in text for text in texts):
            return self._whole(texts)
        if self._characters > _MOST_CHARACTERS:
            self._forget()
        known, stretches = self._known, _split(texts, self.cuts)
        new = self._each(set(stretches).difference(known), self._as_loaded)
        if self._file:
            filed = self._each(set(filter(self._file.could_differ, new)), self._as_filed)
            new |= {stretch: new[stretch] + _DRIFTS for stretch, ids in filed.items() if ids != new[stretch]}
        known.update(new)
        self._characters += sum(map(len, new))
        return "".join(map(known.__getitem__, stretches)).split(_NEXT_TEXT)

    def _each(self, stretches: set[str], encode: Callable[[list[str]], list[str]]) -> dict[str, str]:
        """An input costs the library more than a word does, so they go in lines, with a token between them."""
        found: dict[str, str] = {}
        if self._divider:
            token, id = self._divider
            # What starts a text is left out, since a pipeline may put a space before that alone.
            inner = [stretch for stretch in stretches if stretch.startswith(self.cuts)]
            lines = [inner[start : start + _IN_A_LINE] for start in range(0, len(inner), _IN_A_LINE)]
            for line, ids in zip(lines, encode(list(map(token.join, lines))), strict=True):
                # A stretch may hold the divider's id too, as where that is UNK.
                if len(own := ids.split(id)) == len(line):
                    found.update(zip(line, own, strict=True))
        others = list(stretches.difference(found))
        return found | dict(zip(others, encode(others), strict=True)) if others else found

    def _forget(self) -> None:
        self._known, self._characters = {_BETWEEN_TEXTS: _NEXT_TEXT}, 0

    def _find_cuts(self, template: str) -> None:
        facts = self._checkpoint.facts
        if not facts.has_stages or facts.splits_specials:
            return
        named = set(map(str, facts.template_variables.values()))
        markers = {token for token in facts.specials.values() if token in template or token in named}
        with self._checkpoint.borrow_backend() as loaded:
            backends = [loaded, *([self._file.backend] if self._file else [])]
            if not all(map(backend_restarts, backends)):
                return
            tokens = set.intersection(*map(_unambiguous_tokens, backends))
            if divider := min(tokens - markers, default=None):
                self._divider = divider, chr(loaded.token_to_id(divider))
        self.cuts = (" ", *sorted(tokens & markers))
        probes = [*PROBES, " ".join(PROBES), *map("".join, product(("", *KINDS), self.cuts, FOLLOWERS))]
        if _ids_and_drift(self._joined(probes)) != _ids_and_drift(self._whole(probes)):
            self.cuts = ()


def _ids_and_drift(ids: list[str]) -> list[tuple[str, bool]]:
    return [(own.replace(_DRIFTS, ""), _DRIFTS in own) for own in ids]


def _split(texts: list[str], cuts: tuple[str, ...]) -> list[str]:
    whole = f"{_CUT}{_BETWEEN_TEXTS}{_CUT}".join(texts)
    for cut in cuts:
        whole = whole.replace(cut, _CUT + cut)
    return _INSIDE_A_GAP.sub("", whole).split(_CUT)


def _unambiguous_tokens(backend: Any) -> set[str]:
    """The added tokens that match wherever they stand, and that no other match can run into."""
    added = backend.get_added_tokens_decoder().values()
    inner = set("".join(token.content[1:] for token in added))
    plain = (token.content for token in added if not (token.lstrip or token.single_word or token.normalized))
    return {content for content in plain if content[0] not in inner}
