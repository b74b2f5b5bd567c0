"""The Fix padding page's data: one card for each fix."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from tokviz.case import Case
from tokviz.encoding import Batch, Cells
from tokviz.findings.finding import merged
from tokviz.findings.settings.refusals import impossible_settings
from tokviz.findings.task import sides, training
from tokviz.pad_fixes import advice
from tokviz.pad_fixes.previews import Preview
from tokviz.snippets.fix_script import fix_script
from tokviz.views.payloads.batch import BatchPayload, batch_payload
from tokviz.views.payloads.findings import RemarkPayload

_SETTINGS = {
    "padding_side": "padded {}",
    "append_eos": "with EOS",
    "label_rule": "with labels by mask",
}


class GridMark(TypedDict):
    field: str
    look: str
    cells: Sequence[Cells]


class CardGrid(TypedDict):
    caption: str | None
    batch: BatchPayload
    marks: list[GridMark]
    fault: RemarkPayload | None


class Card(TypedDict):
    kind: str
    title: str
    vocabulary: str
    token: str | None
    grids: list[CardGrid]
    remark: advice.Remark
    resize: str | None
    code: str
    script: str | None
    use: str
    inUse: bool
    download: str | None
    canDownload: bool


class CardsPayload(TypedDict):
    purpose: str
    reason: str
    cards: list[Card]


def cards_payload(previews: Sequence[Preview], case: Case, script_for: str | None) -> CardsPayload:
    """`script_for` names the one fix whose whole script is open."""
    purpose, reason = advice.recommendation(previews[0])
    first_grids = [preview.spoiled or preview.batch for preview in previews]
    return {
        "purpose": purpose,
        "reason": reason,
        "cards": [_card(preview, case, first_grids, preview.kind == script_for) for preview in previews],
    }


def _card(preview: Preview, case: Case, others: Sequence[Batch], with_script: bool) -> Card:
    pad = preview.batch.checkpoint.facts.pad
    extras = [words.format(preview.fix.set[key]) for key, words in _SETTINGS.items() if key in preview.fix.set]
    ended = "With EOS appended to each text" if "append_eos" in preview.fix.set else None
    grids = [_grid(preview.batch, others, ended)]
    if spoiled := preview.spoiled:
        by_labels = spoiled.case.label_rule != preview.batch.case.label_rule
        before, after = "Before: as you have set it", "After: as the task needs it"
        if by_labels:
            before, after = (
                "Before: labels by the PAD id, as the usual collator makes them",
                "After: labels by the mask",
            )
        after += ", and EOS appended to each text" if ended else ""
        grids = [_grid(spoiled, others, before), _grid(preview.batch, others, after)]
    return {
        "kind": preview.kind,
        "title": preview.title,
        "vocabulary": advice.vocabulary_line(preview),
        "token": pad.token if pad else None,
        "grids": grids,
        "remark": advice.consequence(preview),
        "resize": advice.resize_caveat(preview),
        "code": advice.short_code(preview),
        "script": fix_script(preview.batch) if with_script else None,
        "use": f"Use it, {extras[-1]}" if extras else "Use this fix",
        "inUse": preview.batch.case == case,
        "download": advice.download_caveat(preview),
        "canDownload": preview.batch.checkpoint.facts.engine is None,
    }


def _grid(batch: Batch, others: Sequence[Batch], caption: str | None) -> CardGrid:
    rules = (impossible_settings, training.eos_not_learned, sides.right_padded_generation, sides.left_padded_positions)
    fault = next(filter(None, (rule(batch) for rule in rules)), None)
    marks: list[GridMark] = [{"field": "input_ids", "look": "tv-mark-differs", "cells": _differing(batch, others)}]
    if batch.rows[0].labels is not None:
        stops = [(number, at, at + 1) for number, at, is_stop in training.endings(batch) if is_stop]
        lost = [cell for cell in stops if training.is_ignored(batch.rows[cell[0]], cell[1])]
        marks += [
            {"field": "labels", "look": "tv-mark-lost", "cells": lost},
            {"field": "labels", "look": "tv-mark-kept", "cells": stops},
        ]
    return {
        "caption": caption,
        "batch": batch_payload(batch),
        "marks": marks,
        "fault": {"tone": fault.severity, "headline": fault.headline, "detail": fault.detail} if fault else None,
    }


def _differing(batch: Batch, others: Sequence[Batch]) -> tuple[Cells, ...]:
    """The cells whose id is another under some other fix."""
    cells = []
    for other in others:
        if other.checkpoint is batch.checkpoint or other.plan.padding_side != batch.plan.padding_side:
            continue
        for number, (row, rival) in enumerate(zip(batch.rows, other.rows, strict=False)):
            pairs = enumerate(zip(row.input_ids, rival.input_ids, strict=False))
            cells += [(number, at, at + 1) for at, (ours, theirs) in pairs if ours != theirs]
    return merged(cells)
