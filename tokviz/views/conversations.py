"""Rows with labels as text, turn by turn, with what is learned set apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from os.path import commonprefix

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch
from tokviz.encoding.chats.grammar import Turn
from tokviz.encoding.turns import piece_texts
from tokviz.findings import Finding
from tokviz.findings.labels.kinds import token_labels
from tokviz.views.pictures import folded
from tokviz.wording import count

# A long run that is all learned or all masked keeps this many tokens at each end, where the faults are.
_EDGE = 30
_MOST_TOKENS = 3_000


@dataclass(frozen=True)
class Said:
    # None for the note that stands for the middle of a long run.
    position: int | None
    text: str
    learned: bool
    isMarker: bool = False
    isFlagged: bool = False
    # More than one for a run of image tokens.
    times: int = 1


@dataclass(frozen=True)
class ShownTurn:
    row: int
    role: str
    says: str
    opensConversation: bool
    tokens: list[Said]


@dataclass(frozen=True)
class Conversation:
    label: str
    turns: list[ShownTurn]
    # For a preference: the chosen and the rejected side, which go on from `turns`.
    branches: list[tuple[str, list[ShownTurn]]]


@dataclass(frozen=True)
class Conversations:
    summary: str
    shown: list[Conversation]
    more: str | None


def conversations(batch: Batch, findings: Sequence[Finding]) -> Conversations | None:
    """Where not all rows fit, those with a fault come first."""
    if not (batch.predicts_next and token_labels(batch)):
        return None
    faults: dict[int, list[range]] = {}
    rarest_first = sorted((each.cells for each in findings if each.severity != "note"), key=len)
    for row, start, stop in chain(*rarest_first):
        faults.setdefault(row, []).append(range(start, stop))
    pairs = batch.pairs
    total = pairs or len(batch.rows)
    drawing, shown = _Drawing(batch, faults), {}
    for number in dict.fromkeys([*(row % total for row in faults), *range(total)]):
        if drawing.tokens < _MOST_TOKENS:
            shown[number] = drawing.pair(number, pairs) if pairs else drawing.row(number)
    learned = sum(len(row.learned(row.real)) for row in batch.rows)
    return Conversations(
        f"{learned:,} of {count(sum(len(row.real) for row in batch.rows), 'token')}",
        [shown[number] for number in sorted(shown)],
        "There is more than fits here. Rows with a fault are drawn first." if drawing.tokens >= _MOST_TOKENS else None,
    )


@dataclass
class _Drawing:
    batch: Batch
    faults: dict[int, list[range]]
    tokens: int = 0

    def row(self, number: int) -> Conversation:
        return Conversation(self.batch.row_label(number), self._turns(number, self.batch.rows[number].real), [])

    def pair(self, number: int, pairs: int) -> Conversation:
        sides = {"chosen": self.batch.rows[number], "rejected": self.batch.rows[number + pairs]}
        chosen = sides["chosen"]
        shared = len(commonprefix([row.prompt for row in sides.values()]))  # noqa: RUF071
        starts = [turn.whole.start - chosen.real.start for turn in chosen.turns or ()]
        shared = max((start for start in starts if start <= shared), default=shared)
        prompt = self._turns(number, chosen.real[:shared])
        branches = [(name, self._turns(row.sample, row.real[shared:])) for name, row in sides.items()]
        return Conversation(f"pair {number + 1}", prompt, branches)

    def _turns(self, number: int, cells: range) -> list[ShownTurn]:
        row, shown = self.batch.rows[number], []
        plain = [Turn("text", each, each, range(0), 0, opens_conversation=True) for each in row.samples]
        for turn in row.turns or plain:
            visible_cells = range(max(turn.whole.start, cells.start), min(turn.whole.stop, cells.stop))
            if visible_cells and self.tokens < _MOST_TOKENS:
                says = f"{len(row.learned(visible_cells)):,} of {len(visible_cells):,} learned"
                is_further = turn.opens_conversation and turn.whole.start > max(row.real.start, cells.start)
                shown.append(
                    ShownTurn(number, turn.role, says, is_further, list(self._said(number, turn, visible_cells)))
                )
                self.tokens += len(shown[-1].tokens) + 10
        return shown

    def _said(self, number: int, turn: Turn, cells: range) -> Iterator[Said]:
        row, checkpoint = self.batch.rows[number], self.batch.checkpoint
        ids, learned = row.input_ids[cells.start : cells.stop], set(row.learned(cells))
        texts = piece_texts(ids, pieces(checkpoint, ids))

        def said(span: range) -> Said:
            at = span.start
            is_marker = at not in turn.content or row.input_ids[at] in checkpoint.facts.specials
            is_flagged = any(fault.start < span.stop and at < fault.stop for fault in self.faults.get(number, ()))
            return Said(at, texts[at - cells.start], at in learned, is_marker, is_flagged, len(span))

        spans = folded(self.batch, row, cells)
        for place, (is_learned, group) in enumerate(groupby(spans, lambda span: span.start in learned)):
            run = list(group)
            if place > _EDGE:
                yield Said(None, f" … {count(cells.stop - run[0].start, 'more token')}, learned here and there", False)
                return
            if len(run) <= 3 * _EDGE:
                yield from map(said, run)
                continue
            yield from map(said, run[:_EDGE])
            yield Said(None, f" … {count(run[-_EDGE].start - run[_EDGE].start, 'more token')} … ", is_learned)
            yield from map(said, run[-_EDGE:])
