"""The ids of many texts, from the library's ids for each distinct stretch of them.

A pipeline starts anew at each special token, and most do at each space. So "Hi there<eos>" has the ids of "Hi",
" there" and "<eos>" in a row, and a set of chats holds the same stretches over and over.
"""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any, cast

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import PROBES, tokenizer_file
from tokviz.checkpoints.restarts import FOLLOWERS, KINDS, WORD_END, backend_restarts
from tokviz.dataset.lengths.screening import fast_ids

# The ids of a text have a character for each, since Python joins and searches strings many times faster than lists.
_DRIFTS, _NEXT_TEXT = "\U0010fffe", "\U0010ffff"
MOST_IDS = ord(_DRIFTS)
_CUT, _BETWEEN_TEXTS = "\0", "\1"
# A run of whitespace stays whole, also where a character that the normalizer erases stands in it.
_INSIDE_A_GAP = re.compile(rf"{_CUT}(?<!{WORD_END}{_CUT})(?= )")
_MOST_CHARACTERS = 3_000_000
_CHECK_EVERY = 64


def as_string(ids: Iterable[int]) -> str:
    return "".join(map(chr, ids))


class Stretches:
    """Two threads may share one."""

    def __init__(self, checkpoint: Checkpoint, template: str) -> None:
        self._checkpoint = checkpoint
        file = tokenizer_file(checkpoint.unchanged)
        self._file = file.backend if file and not file.is_alike else None
        self._forget()
        # The strings before which a text may be cut. There are none unless a space is among them.
        self.cuts = self._safe_cuts(template)

    def tokens(self, texts: list[str]) -> list[tuple[str, bool]]:
        """Each text's ids, and whether tokenizer.json gives others."""
        cuts = self.cuts
        ids = self._joined(texts, cuts) if cuts else []
        # Some are tokenized whole as well. One difference, and all are from then on.
        if cuts and _ids_and_drift(ids[::_CHECK_EVERY]) != _ids_and_drift(self._whole(texts[::_CHECK_EVERY])):
            cuts = self.cuts = []
        return _ids_and_drift(ids if cuts else self._whole(texts))

    def _whole(self, texts: list[str]) -> list[str]:
        ids = fast_ids(self._checkpoint, texts)
        if self._file is None:
            return list(map(as_string, ids))
        filed = self._file.encode_batch_fast(texts, add_special_tokens=False)
        return [as_string(own) + _DRIFTS * (own != other.ids) for own, other in zip(ids, filed, strict=True)]

    def _joined(self, texts: list[str], cuts: list[str]) -> list[str]:
        if not texts or any(_CUT in text or _BETWEEN_TEXTS in text for text in texts):
            return self._whole(texts)
        if self._characters > _MOST_CHARACTERS:
            self._forget()
        known, stretches = self._known, _split(texts, cuts)
        ids = list(map(known.get, stretches))
        gaps = [at for at, own in enumerate(ids) if own is None]
        new = list({stretches[at] for at in gaps})
        known.update(zip(new, self._whole(new), strict=True))
        self._characters += sum(map(len, new))
        for at in gaps:
            ids[at] = known[stretches[at]]
        return "".join(cast("list[str]", ids)).split(_NEXT_TEXT)

    def _forget(self) -> None:
        self._known, self._characters = {_BETWEEN_TEXTS: _NEXT_TEXT}, 0

    def _safe_cuts(self, template: str) -> list[str]:
        facts = self._checkpoint.facts
        if not facts.has_stages or facts.splits_specials:
            return []
        named = set(map(str, facts.template_variables.values()))
        markers = {token for token in facts.specials.values() if token in template or token in named}
        with self._checkpoint.borrow_backend() as loaded:
            backends = [loaded, *([self._file] if self._file else [])]
            if not all(map(backend_restarts, backends)):
                return []
            cuts = [" ", *sorted(markers.intersection(*map(_unambiguous_tokens, backends)))]
        probes = [*PROBES, " ".join(PROBES), *map("".join, product(("", *KINDS), cuts, FOLLOWERS))]
        return cuts if _ids_and_drift(self._joined(probes, cuts)) == _ids_and_drift(self._whole(probes)) else []


def _ids_and_drift(ids: list[str]) -> list[tuple[str, bool]]:
    return [(own.replace(_DRIFTS, ""), _DRIFTS in own) for own in ids]


def _split(texts: list[str], cuts: list[str]) -> list[str]:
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
