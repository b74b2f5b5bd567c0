"""Which cells of a pasted batch are filler, whatever its mask says.

The ids do not always tell: an EOS that is also PAD may be the text's own. There the given mask is believed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, count, groupby, takewhile

from tokviz.encoding.batch import Batch, Row
from tokviz.encoding.pasted import with_texts


@dataclass(frozen=True)
class _Edge:
    """The run of one id at an end of a row. Its `cells` count from that end inward."""

    id: int
    cells: range
    is_left: bool
    # The id that comes after the run, if any does.
    neighbour: int | None
    masked: int


def with_true_padding(batch: Batch) -> Batch:
    """The batch for the views: its masks are as given, and its rows know where the padding really is."""
    if not batch.given or batch.is_target or any(row.right_mask for row in batch.rows):
        return batch
    masks = right_masks(batch)
    if masks == [row.attention_mask for row in batch.rows]:
        return batch
    rows = [row.changed(right_mask=mask) for row, mask in zip(batch.rows, masks, strict=True)]
    sources, traced = with_texts(rows, [source.label for source in batch.sources], batch.checkpoint)
    return replace(batch, sources=sources, rows=traced)


def right_masks(batch: Batch) -> list[list[int]]:
    assert batch.given
    if batch.given.numbers_samples:
        return [row.attention_mask for row in batch.rows]
    edges = [[edge for edge in _edges(row) if not _closes_a_turn(edge, row, batch)] for row in batch.rows]
    pad = batch.checkpoint.facts.pad
    every = [edge for of_row in edges for edge in of_row]
    fillers = {*([pad.id] if pad else []), *(edge.id for edge in every if _is_filling(edge, batch))}
    verdicts = {
        (id, is_left): _innermost(id, is_left, [edge for edge in every if edge.is_left == is_left], batch)
        for id in fillers
        for is_left in (True, False)
    }
    masks = []
    for row, of_row in zip(batch.rows, edges, strict=True):
        is_packed = row.sample_starts and (len(row.sample_starts) > 1 or row.real.stop < len(row))
        if is_packed and not batch.given.has_mask:
            masks.append(row.attention_mask)
            continue
        mask = _inner_mask(row, fillers, batch)
        for edge in (edge for edge in of_row if edge.id in fillers):
            for at in edge.cells:
                mask[at] = 0
            verdict = verdicts[edge.id, edge.is_left] if edge.neighbour is not None else None
            mask[edge.cells[-1]] = row.attention_mask[edge.cells[-1]] if verdict is None else verdict
        masks.append(mask)
    return masks


def _edges(row: Row) -> Iterator[_Edge]:
    ids = row.input_ids
    for is_left in (True, False) if ids else ():
        order = range(len(ids)) if is_left else range(len(ids) - 1, -1, -1)
        length = sum(1 for _ in takewhile(ids[order[0]].__eq__, map(ids.__getitem__, order)))
        cells, is_whole = order[:length], length == len(ids)
        masked = sum(not row.attention_mask[at] for at in cells)
        # A row of one id is padded on the side where its mask begins with 0.
        if not is_whole or is_left != (row.attention_mask[0] > row.attention_mask[-1]):
            yield _Edge(ids[order[0]], cells, is_left, None if is_whole else ids[order[length]], masked)


def _closes_a_turn(edge: _Edge, row: Row, batch: Batch) -> bool:
    """A conversation that was cut from the left may begin with an end marker and its line break."""
    if not (row.turns and edge.is_left and len(edge.cells) == 1 and not edge.masked and edge.neighbour is not None):
        return False
    return edge.id in batch.checkpoint.stop_ids and batch.checkpoint.decode([edge.neighbour]).isspace()


def _markers(batch: Batch, is_left: bool) -> set[int]:
    """The ids with which a text may begin, or end."""
    facts = batch.checkpoint.facts
    if is_left:
        return {*facts.frame[0][:1], *([facts.bos.id] if facts.bos else [])}
    return {*facts.frame[1][-1:], *batch.checkpoint.stop_ids}


def _is_filling(edge: _Edge, batch: Batch) -> bool:
    """Whether a run shows that its id is used as filler. People pad with EOS, UNK, a new token, or plain zeros."""
    checkpoint, length = batch.checkpoint, len(edge.cells)
    facts, markers = checkpoint.facts, _markers(batch, edge.is_left)
    is_text = edge.id not in facts.specials and checkpoint.has_id(edge.id)
    if edge.id in checkpoint.stop_ids and facts.pad is None:
        return True
    if edge.masked:
        is_own_marker = length == 1 and edge.id in facts.frame[not edge.is_left]
        return not is_own_marker and (not is_text or edge.id == 0 or edge.masked > 1)
    is_usual = (
        edge.id == 0 or edge.id in checkpoint.stop_ids or (not facts.pad and facts.unk and edge.id == facts.unk.id)
    )
    if not is_usual or batch.is_ragged:
        return False
    if edge.neighbour in markers and edge.id not in markers:
        return True
    if is_text:  # A tokenizer would have merged a run of GPT-2's "!".
        return length > 1 and checkpoint.plain_ids([checkpoint.decode([edge.id] * 2)]) != [[edge.id] * 2]
    return length > 1 + (edge.id in markers)


def _innermost(id: int, is_left: bool, edges: list[_Edge], batch: Batch) -> int | None:
    """The mask of the filler next to the text. It is None where that one may as well be the text's own."""
    checkpoint, task = batch.checkpoint, batch.case.task
    runs = [edge for edge in edges if edge.id == id]
    is_masked = any(edge.masked for edge in runs)
    if id not in _markers(batch, is_left):
        is_text = id not in checkpoint.facts.specials and checkpoint.has_id(id)
        return None if is_text and is_masked else 0
    if id in checkpoint.facts.frame[not is_left]:
        return None if checkpoint.kind == "decoder" else 1
    if len(runs) < len(edges):
        # Some row does without the marker, so no row has it. Truncation can take a training text's EOS, though.
        is_padded = is_masked or any(len(edge.cells) > 1 for edge in runs)
        return 0 if task == "generate" or (is_padded and (is_left or task == "classify")) else None
    # Padding to the longest row leaves one without filler. Padding to a round width need not.
    hides_all = len(runs) > 1 and all(edge.masked == len(edge.cells) for edge in runs)
    is_longest = hides_all and min(len(edge.cells) for edge in runs) == 1 and batch.width % 8 and batch.width % 10
    return 1 if is_longest and task == "train" and not is_left else None


def _inner_mask(row: Row, fillers: set[int], batch: Batch) -> list[int]:
    """Texts that were padded and then joined have filler inside the row."""
    mask, markers = [1] * len(row), _markers(batch, True) | _markers(batch, False)
    places = compress(count(), map(fillers.__contains__, row.input_ids))
    for (id, _), run in groupby(enumerate(places), lambda each: (row.input_ids[each[1]], each[1] - each[0])):
        cells = [at for _, at in run]
        start, at = cells[0], cells[-1] + 1
        given = row.attention_mask[start:at]
        if id in markers and at - start > 2 and 0 not in given:
            mask[start + 1 : at] = [0] * (at - start - 1)
        elif id in markers or id not in batch.checkpoint.facts.specials:
            mask[start:at] = given if at - start > 1 else [1]
        else:
            mask[start:at] = [0] * (at - start) if _is_pad(id, batch) else given
    return mask


def _is_pad(id: int, batch: Batch) -> bool:
    facts = batch.checkpoint.facts
    return facts.pad is not None and id == facts.pad.id and facts.pad != facts.unk
